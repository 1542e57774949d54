import pickle
import subprocess
import sys

import pytest
import spacy
from spacy.tokens import DocBin
from spacy.training import Corpus, Example
from support.chat_server import ChatServer
from support.pipelines import THREAD, annotate, load

from spacy_peranssumm import SetupError, Thread, doc_to_thread, make_doc
from spacy_peranssumm.annotator import Annotator, PipelineOptions
from spacy_peranssumm.formats.reading import load_threads
from spacy_peranssumm.resources import CORPUS


@pytest.fixture(scope="module")
def nlp():
    return spacy.load("spacy_peranssumm")


def test_it_loads_by_name_with_no_import_and_shows_in_a_notebook(tmp_path):
    program = (
        "import spacy; from IPython import InteractiveShell; shell = InteractiveShell.instance();"
        "doc = spacy.load('spacy_peranssumm')('You should put ice on the ankle twice a day.');"
        "print(list(doc._.summaries), shell.display_formatter.format(doc)[0]['text/html'])"
    )
    shown = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert shown.startswith("['SUGGESTION'] <") and "put ice on the ankle" in shown


def test_a_thread_gets_spans_and_cited_summaries(nlp):
    doc = nlp(make_doc(nlp, THREAD | {"forum": ["sleep"]}))
    assert [span.label_ for span in doc.spans["perspectives"]] == ["SUGGESTION", "EXPERIENCE"]
    assert "glass of water" in doc._.summaries["SUGGESTION"]
    assert doc._.citations["EXPERIENCE"][0]["spans"] == [1]
    assert "SUGGESTION" in spacy.displacy.render(
        doc, style="span", options={"spans_key": "perspectives"}, jupyter=False
    )
    record = doc_to_thread(doc).to_record()
    assert (record["id"], record["forum"]) == (7, ["sleep"])


@pytest.mark.parametrize("answers", [[], [""], [" \n", "Thanks!"]])
def test_a_thread_with_nothing_to_find_is_ordinary(nlp, answers):
    (thread,) = annotate(nlp, {"question": "Should I take iron?", "answers": answers})
    assert (thread.spans, thread.summaries, thread.error) == ([], {}, None)


def test_every_route_gives_the_same_threads(nlp, tmp_path):
    threads = load_threads(CORPUS / "test_threads.jsonl")[:6]
    expected = annotate(nlp, *threads)
    assert list(Annotator(PipelineOptions()).annotate(threads)) == expected
    assert annotate(pickle.loads(pickle.dumps(nlp)), *threads) == expected
    docs = nlp.pipe([make_doc(nlp, thread) for thread in threads], n_process=2, batch_size=2)
    assert [doc_to_thread(doc) for doc in docs] == expected

    own = spacy.blank("en")
    for name in ("sentencizer", "peranssumm_spans", "peranssumm_summaries"):
        own.add_pipe(name)
    own.to_disk(tmp_path / "own")
    saved = Annotator(PipelineOptions(str(tmp_path / "own")))
    too_large = Thread(["a"] * 20_001)
    *rest, refused = saved.annotate([*threads, too_large])
    assert rest == expected
    assert "than 20,000" in refused.error
    assert annotate(load("local").from_bytes(nlp.to_bytes()), *threads) == expected


def test_evaluate_gives_the_same_scores_through_spacys_corpus(nlp, tmp_path):
    gold = [make_doc(nlp, thread) for thread in load_threads(CORPUS / "test_threads.jsonl")[:8]]
    direct = nlp.evaluate([Example(doc.copy(), doc) for doc in gold])
    assert 0.3 < direct["TASK_A"] < 1 and 0.1 < direct["ROUGE1"] < 1
    DocBin(docs=gold).to_disk(tmp_path / "gold.spacy")
    read_back = nlp.evaluate(Corpus(tmp_path / "gold.spacy")(nlp))
    assert [read_back[key] for key in ("TASK_A", "BLEU")] == [direct["TASK_A"], direct["BLEU"]]


def test_every_pipeline_with_the_tagger_gives_its_mentions(nlp):
    thread = {"answers": ["You should take ibuprofen. Melatonin did nothing for me."]}
    (expected,) = annotate(nlp, thread)
    assert "ibuprofen" in [mention.item for mention in expected.mentions]
    with ChatServer() as server:
        unchecked = {"components__peranssumm_summaries__task__check": False}
        hybrid = load("hybrid", server.url, vars__k=0, **unchecked)
        cascade = load("cascade", server.url, vars__k=0, vars__escalate_below=0.0)
        for other in (hybrid, cascade):
            assert annotate(other, thread)[0].mentions == expected.mentions


def test_labels_choose_among_the_taggers():
    (thread,) = annotate(load("local", vars__labels=["EXPERIENCE"]), THREAD)
    assert thread.labels() == list(thread.summaries) == ["EXPERIENCE"]
    with pytest.raises(SetupError, match="does not know RISK"):
        annotate(load("local", vars__labels=["RISK"]), THREAD)


def test_summaries_take_spans_from_any_component():
    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("span_ruler", config={"spans_key": "perspectives"})
    ruler.add_patterns([{"label": "DRUG", "pattern": "take aspirin"}])
    nlp.add_pipe("peranssumm_summaries")
    assert "Do not take aspirin" in nlp("Hello. Do not take aspirin.")._.summaries["DRUG"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"pipeline": "lokal"}, "one of cascade, hybrid"),
        ({"model": "m"}, "--pipeline llm"),
        ({"pipeline": "llm"}, "No language model is named"),
        ({"pipeline": "llm", "settings": ("llm.timout=3",)}, "timout"),
        ({"pipeline": "llm", "settings": ("llm.api_key=hunter2",)}, "api_key"),
        ({"pipeline": "paper_v3"}, "OPENROUTER_API_KEY"),
        ({"guidelines": "mine.txt"}, "hybrid or llm"),
    ],
)
def test_a_wrong_option_is_one_sentence(options, said):
    with pytest.raises(SetupError, match=said) as stop:
        Annotator(PipelineOptions(**options))
    assert "\n" not in str(stop.value) and "hunter2" not in str(stop.value)
