"""The calls at the package's root."""

import itertools
import subprocess
import sys

import pandas as pd
import pytest
import spacy
from spacy_llm.registry import registry
from support.pipelines import THREAD, load

import spacy_peranssumm as peranssumm
from spacy_peranssumm.annotator import Annotator, PipelineOptions
from spacy_peranssumm.resources import CORPUS


def test_annotating_needs_neither_spacy_nor_torch_and_importing_is_light():
    program = (
        "import sys, spacy_peranssumm as p; assert 'numpy' not in sys.modules;"
        f"assert next(p.annotate({THREAD!r})).summaries;"
        "print(sys.modules.keys() & {'spacy', 'torch', 'openai', 'faiss', 'py3langid'})"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_every_source_and_every_way_to_name_a_pipeline_agree(tmp_path):
    (expected,) = peranssumm.annotate([THREAD])
    assert expected.summaries and expected.id == 7
    for name in ("threads.jsonl", "threads.spacy"):
        peranssumm.write_threads([expected], tmp_path / name)
        assert list(peranssumm.read_threads(tmp_path / name)) == [expected]
        assert list(peranssumm.annotate(str(tmp_path / name))) == [expected]
    nlp = load("local")
    assert list(peranssumm.annotate(pd.DataFrame([THREAD]), nlp)) == [expected]
    assert Annotator(nlp).fingerprint == Annotator(PipelineOptions()).fingerprint
    (chosen,) = peranssumm.annotate(THREAD, config={"vars.labels": ["EXPERIENCE"]})
    assert chosen.labels() == ["EXPERIENCE"]


def test_every_call_takes_docs_dicts_and_several_files(tmp_path):
    nlp = load("local")
    doc = nlp(peranssumm.make_doc(nlp, THREAD))
    thread = peranssumm.doc_to_thread(doc)
    files = [tmp_path / name for name in ("doc.jsonl", "dict.jsonl", "thread.spacy")]
    for given, file in zip([[doc], [thread.to_record()], thread], files, strict=True):
        peranssumm.write_threads(given, file)
    assert list(peranssumm.read_threads(files)) == [thread] * 3
    assert list(peranssumm.annotate(doc)) == [thread]
    assert "TASK_A=1.000" in repr(peranssumm.score([doc], files[2], "spans"))
    rows = peranssumm.count_findings([doc], least=1)
    assert rows and rows == peranssumm.count_findings(files[2], least=1)


def test_annotate_is_lazy_and_a_bad_record_keeps_its_place():
    threads = peranssumm.annotate(itertools.cycle([THREAD, {"answers": [7]}]))
    first, bad, third = itertools.islice(threads, 3)
    assert first == third and first.summaries and "record 2" in bad.error
    with pytest.raises(peranssumm.InputError, match="record 2"):
        list(peranssumm.read_threads([THREAD, {"answers": [7]}]))


def test_score_takes_threads_and_paths():
    path = CORPUS / "test_threads.jsonl"
    gold = list(peranssumm.read_threads(path))
    assert peranssumm.score(gold, path, "spans").values["TASK_A"] == pytest.approx(1)
    assert 0.2 < peranssumm.score(gold[::2], gold, "spans").values["TASK_A"] < 0.9


def test_other_packages_models_are_told_apart_by_their_settings():
    @registry.llm_models("test.Named.v1")
    def named_model(name: str):
        return lambda prompts: [[name for _ in some] for some in prompts]

    def fingerprint(name):
        nlp, task = spacy.blank("en"), {"@llm_tasks": "peranssumm.Spans.v1", "k": 0}
        model = {"@llm_models": "test.Named.v1", "name": name}
        nlp.add_pipe("peranssumm_spans", config={"task": task, "model": model})
        return Annotator(nlp).fingerprint

    assert fingerprint("small") == fingerprint("small") != fingerprint("large")
