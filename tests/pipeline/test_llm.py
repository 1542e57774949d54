import json
import shutil
import threading
from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin
from spacy_llm.registry import registry
from support.chat_server import BAD_REPLIES, ChatServer, error, own_part, plain_reply, prompt_of
from support.pipelines import THREAD, annotate, load

from spacy_peranssumm import Thread, doc_to_thread
from spacy_peranssumm.annotator import Annotator, PipelineOptions
from spacy_peranssumm.formats.reading import load_threads
from spacy_peranssumm.labels import PERSPECTIVES
from spacy_peranssumm.resources import STARTER_BANK

FOUND = [
    ("SUGGESTION", "Drink a big glass of water before you go to bed"),
    ("EXPERIENCE", "I had headaches for years and I felt better once I got a night guard"),
]


def found(thread):
    return [(span.label, span.text) for span in thread.spans]


@pytest.fixture
def server():
    with ChatServer() as running:
        yield running


@pytest.mark.parametrize("mode", ["quotes", "numbers"])
def test_one_request_for_spans_and_one_for_each_perspective(server, mode):
    (thread,) = annotate(load("llm", server.url, vars__reply_mode=mode), THREAD)
    assert found(thread) == FOUND
    assert thread.summaries == {label: text + "." for label, text in FOUND}
    assert [cited[0].spans for cited in thread.citations.values()] == [(0,), (1,)]
    assert [prompt.count("<example>") for prompt in server.prompts] == [3, 3, 3]
    assert PERSPECTIVES["CAUSE"] in server.prompts[0]


def test_the_endpoint_can_come_from_the_environment(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    annotate(load("local"), THREAD)
    nlp = load("hybrid", llm__name="m", llm__cache=False)
    assert not server.bodies
    annotate(nlp, THREAD)
    assert len(server.bodies) == 2


def test_a_thread_is_not_its_own_example_and_examples_text_is_dropped(server):
    own = load_threads(STARTER_BANK)[0]

    def copy_an_example(body):
        shown = prompt_of(body).partition("Reply: ")[2].splitlines()[0]
        return shown if "<answer>" in prompt_of(body) else None

    server.script = copy_an_example
    (thread,) = annotate(load("llm", server.url, vars__reply_mode="quotes"), own)
    assert server.prompts[0].count(own.question) == 1
    assert thread.spans == [] and thread.annotation_counts["dropped_quotes"] > 0


@pytest.mark.parametrize("stage", ["<answer>", "<passage>"])
def test_a_failed_thread_has_an_error_and_spares_its_neighbours(server, stage):
    server.script = lambda b: BAD_REPLIES["refusal"] if stage + "Poison" in prompt_of(b) else None
    nlp = load("llm", server.url, vars__reply_mode="quotes")
    before, failed, after = annotate(nlp, THREAD, {"answers": ["Poison ivy itches."]}, THREAD)
    assert found(before) == found(after) == FOUND
    assert "refused" in failed.error
    assert "spans" not in failed.to_record() and "summaries" not in failed.to_record()


def test_requests_run_up_to_the_limit_and_past_a_slow_one(server):
    together, others_done = threading.Barrier(4), threading.Event()

    def script(body):
        if len(server.bodies) <= 4:
            together.wait(20)
        if "number 0" in prompt_of(body):
            assert others_done.wait(20)
        elif len(server.bodies) == 40:
            others_done.set()

    server.script = script
    nlp = load("llm", server.url, llm__concurrency=4, vars__k=0)
    threads = annotate(nlp, *({"id": n, "answers": [f"Try number {n}."]} for n in range(40)))
    assert [(t.id, t.error) for t in threads] == [(n, None) for n in range(40)]
    assert (server.most_in_flight, len(server.bodies)) == (4, 80)


def test_a_thread_too_long_for_the_server_is_done_in_parts(server):
    refusal = error(400, "This model's maximum context length is 1500 tokens.")
    server.script = lambda body: refusal if len(prompt_of(body)) > 6000 else None
    answers = [f"Stretch the muscle for {n} minutes after you wake. " * 6 for n in range(2, 62)]
    (thread,) = annotate(load("llm", server.url), {"answers": answers})
    assert [span.answer for span in thread.spans] == list(range(60))
    assert list(thread.summaries) == ["SUGGESTION"]


def test_a_rewrite_is_shown_the_condition_that_it_is_asked_to_keep(server):
    def script(body):
        own = own_part(prompt_of(body))
        if "<passage>" in own:
            return (
                None if "<unsupported>" in own else json.dumps({"summary": "Aspirin is advised."})
            )
        return json.dumps({"SUGGESTION": [{"text": "Take aspirin"}]})

    server.script = script
    (thread,) = annotate(load("llm", server.url), {"answers": ["Take aspirin unless you are ill."]})
    assert "<passage>Take aspirin unless you are ill.</passage>" in server.prompts[-1]
    assert thread.summaries == {"SUGGESTION": "Take aspirin unless you are ill."}


@pytest.mark.parametrize(
    ("mends", "count"), [(True, "rewritten_sentences"), (False, "replaced_sentences")]
)
def test_an_invented_dose_never_reaches_the_summary(server, mends, count):
    def script(body):
        own = own_part(prompt_of(body))
        if "<passage>" in own and not (mends and "<unsupported>" in own):
            return json.dumps({"summary": "Take 800 mg of ibuprofen with food."})
        return None

    server.script = script
    (thread,) = annotate(
        load("llm", server.url), {"answers": ["Take 200 mg of ibuprofen with food."]}
    )
    assert (
        "200 mg" in thread.summaries["SUGGESTION"] and "800" not in thread.summaries["SUGGESTION"]
    )
    assert thread.annotation_counts == {count: 1}


@pytest.mark.parametrize("name", ["llm", "hybrid"])
def test_an_opposite_meaning_never_reaches_the_summary(server, name):
    def script(body):
        if "<passage>" in own_part(prompt_of(body)):
            return json.dumps({"summary": "Try ginger tea, it upsets the stomach."})
        return None

    server.script = script
    answers = ["Try ginger tea, it settles the stomach."]
    (thread,) = annotate(load(name, server.url), {"answers": answers})
    assert "settles" in thread.summaries["SUGGESTION"]
    assert "upsets" not in thread.summaries["SUGGESTION"]
    assert thread.annotation_counts == {"replaced_sentences": 1}


def test_talk_and_a_copied_example_stay_out_of_an_unchecked_summary(server):
    def script(body):
        prompt = prompt_of(body)
        if "<passage>" not in prompt:
            return None
        shown = prompt.partition("Reply: ")[2].partition("\n")[0]
        return shown or json.dumps({"summary": "Here is the summary: Rest is advised."})

    server.script = script
    nlp = load("llm", server.url, components__peranssumm_summaries__task__check=False)
    (thread,) = annotate(nlp, {"answers": ["Rest the knee."]})
    assert thread.summaries == {"SUGGESTION": "Rest is advised."}
    assert thread.annotation_counts == {"copied_examples": 1, "preambles_removed": 1}


def test_the_cascade_sends_only_the_threads_that_the_tagger_is_unsure_of(server):
    threads = load_threads(STARTER_BANK)[:6]
    tagger = load("local").get_pipe("peranssumm_spans").stage.tagger.value
    confidences = [tagged.confidence for tagged in tagger.tag(threads)]
    threshold = sorted(confidences)[2]
    done = annotate(load("cascade", server.url, vars__escalate_below=threshold), *threads)
    sent = [bool(thread.annotation_counts.get("escalated_threads")) for thread in done]
    assert sent == [confidence < threshold for confidence in confidences]
    assert len(server.bodies) == 2


def test_another_label_set_reaches_the_prompt_and_the_spans(server):
    server.script = lambda b: '{"COST": ["It is dear"]}' if "<answer>" in prompt_of(b) else None
    labels = [["COST", "Names a price in $."]]
    nlp = load("llm", server.url, vars__labels=labels, vars__reply_mode="quotes")
    (thread,) = annotate(nlp, {"answers": ["It is dear."]})
    assert list(thread.summaries) == ["COST"]
    assert "COST: Names a price in $.\n" in server.prompts[0] and "CAUSE" not in server.prompts[0]


def test_a_saved_pipeline_carries_its_files_and_no_key(server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "hunter2secret")
    lines = STARTER_BANK.read_text("utf-8").splitlines(keepends=True)
    (tmp_path / "made").mkdir()
    (tmp_path / "made/bank.jsonl").write_text("".join(lines[:8]), "utf-8")
    (tmp_path / "made/rules.txt").write_text("Be {{ brief }}.")
    monkeypatch.chdir(tmp_path / "made")
    nlp = load("llm", server.url, paths__examples="bank.jsonl", paths__guidelines="rules.txt")
    expected = annotate(nlp, THREAD)
    nlp.to_disk("pipeline")
    monkeypatch.chdir(tmp_path)
    shutil.move("made/pipeline", "moved")
    shutil.rmtree("made")

    assert annotate(spacy.load("moved"), THREAD) == expected
    assert sorted(server.prompts[:3]) == sorted(server.prompts[3:])
    assert "- Be {{ brief }}." in server.prompts[-1]
    files = [file for file in (tmp_path / "moved").rglob("*") if file.is_file()]
    assert not any(b"hunter2" in file.read_bytes() for file in files)

    (tmp_path / "bank.jsonl").write_text(lines[20], "utf-8")
    list(Annotator(PipelineOptions("moved", "bank.jsonl", True)).annotate([Thread(["Rest."])]))
    assert json.loads(lines[20])["question"] in server.prompts[-1]


def test_a_dry_run_foresees_the_requests_and_sends_none(server):
    options = PipelineOptions("hybrid", base_url=server.url, model="m", cache=False)
    annotator, threads = Annotator(options), load_threads(STARTER_BANK)[:10]
    estimate = annotator.estimate(threads)
    assert not server.bodies
    list(annotator.annotate(threads))
    first_tries = [prompt for prompt in server.prompts if "<unsupported>" not in prompt]
    assert estimate.requests == len(first_tries)
    assert 0.7 < estimate.prompt_tokens / annotator.usage.prompt_tokens < 1.5


@pytest.mark.parametrize(("version", "k"), [(1, 0), (2, 5), (3, 5), (4, 20)])
def test_the_papers_systems_run_on_local_models_and_keep_their_summaries(server, version, k):
    server.script = lambda b: (
        '{"summary": "Take 9 pills."}' if "<passage>" in prompt_of(b) else None
    )
    embedder = {"@misc": "peranssumm.OnnxEmbedder.v1"}
    swapped = {
        f"components__peranssumm_{name}__task__embedder": embedder
        for name in ("spans", "summaries")
    }
    (thread,) = annotate(load(f"paper_v{version}", server.url, **swapped), THREAD)
    assert found(thread) == FOUND
    assert set(thread.summaries.values()) == {"Take 9 pills."}
    assert [prompt.count("<example>") for prompt in server.prompts] == [k] * 3


def test_our_tasks_and_model_run_in_spacy_llms_factory(server):
    server.script = lambda b: BAD_REPLIES["prose"] if "Poison" in own_part(prompt_of(b)) else None
    nlp = spacy.blank("en")
    model = {"@llm_models": "peranssumm.Chat.v1", "name": "m", "base_url": server.url}
    for task in ("Spans", "Summaries"):
        config = {"task": {"@llm_tasks": f"peranssumm.{task}.v1"}, "model": model}
        nlp.add_pipe("llm", name=task, config=config)
    failed, empty, thread = annotate(nlp, {"answers": ["Poison."]}, {"answers": []}, THREAD)
    assert "not valid JSON" in failed.error
    assert (empty.spans, empty.summaries) == ([], {})
    assert found(thread) == FOUND and len(thread.summaries) == 2


def test_spacy_llms_tasks_run_with_our_model(server):
    server.script = lambda body: "Water helps."
    nlp = spacy.blank("en")
    model = {"@llm_models": "peranssumm.Chat.v1", "name": "m", "base_url": server.url}
    nlp.add_pipe("llm", config={"task": {"@llm_tasks": "spacy.Summarization.v1"}, "model": model})
    assert nlp("Drink water, since it helps.")._.summary == "Water helps."


def test_our_components_take_other_spacy_llm_models():
    @registry.llm_models("test.Plain.v1")
    def plain_model():
        return lambda prompts: [[plain_reply(prompt) for prompt in some] for some in prompts]

    nlp = spacy.blank("en")
    task, model = {"@llm_tasks": "peranssumm.Spans.v1"}, {"@llm_models": "test.Plain.v1"}
    nlp.add_pipe("peranssumm_spans", config={"task": task, "model": model})
    assert found(annotate(nlp, THREAD)[0]) == FOUND


def test_a_pipeline_and_a_docbin_of_version_1_open(server):
    folder = Path(__file__).parent / "saved_v1"
    config = {"llm.base_url": server.url, "llm.cache": False}
    nlp = spacy.load(folder / "pipeline", config=config)
    (doc,) = DocBin().from_disk(folder / "threads.spacy").get_docs(nlp.vocab)
    stored = doc_to_thread(doc)
    assert (stored.id, found(stored), len(stored.citations)) == (7, FOUND, 2)
    assert found(annotate(nlp, stored)[0]) == FOUND
    assert "huge pimple" in server.prompts[0] and "- Be brief." in server.prompts[-1]
