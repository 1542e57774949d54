import json
import re
from pathlib import Path

import pytest
from support.chat_server import error, own_part, prompt_of

from spacy_peranssumm.formats.reading import load_threads
from spacy_peranssumm.llm import UnusableReply
from spacy_peranssumm.llm.summaries import CopiedExample, cleaned

TEA = {"id": "tea", "text": "Ann brews green tea each morning.", "summary": "Ann is fond of tea."}
BUS = {
    "id": "bus",
    "text": "The bus was late, so Bo walked home.",
    "summary": "Bo gave up on the late bus and went home on foot.",
}
CAT = {"id": "cat", "text": "A cat sleeps on the warm roof.", "summary": "A cat naps."}
SMALL = ["--set", "llm.context_length=1200"]


def records(result):
    return [json.loads(line) for line in result.out.splitlines()]


def long_text(word, sentences=150):
    return " ".join(f"The {word}{number} matter was talked over." for number in range(sentences))


def first_and_last(body):
    """A summary that names the first and last marked word of its document."""
    marks = re.findall(r"[a-z]+\d+", own_part(prompt_of(body))) or ["this", "that"]
    return f"It runs from {marks[0]} to {marks[-1]}."


@pytest.fixture(autouse=True)
def scripted(server):
    server.script = first_and_last


def test_each_mode_shows_the_model_only_its_own_material(run, write, server):
    docs, examples = write("docs", CAT | {"court": 7}), write("examples", TEA, BUS)
    Path("rules").write_text("# a note\n- Use the past tense.\n[CAUSE]\n- Name the cause.\n")
    plain = run("summarize", docs)
    run("summarize", docs, "--examples", examples)
    run("summarize", docs, "--guidelines", "rules")
    run("summarize", docs, "--guidelines", "rules", "--examples", examples, "-k", 1)
    sought = [TEA["summary"], BUS["text"], "past tense", "the cause", "a note", CAT["summary"]]
    assert [[words for words in sought if words in prompt] for prompt in server.prompts] == [
        [],
        [TEA["summary"], BUS["text"]],
        ["past tense"],
        [TEA["summary"], "past tense"],
    ]
    assert plain.status == 0
    assert records(plain) == [CAT | {"court": 7, "summary": "It runs from this to that."}]


@pytest.mark.parametrize(
    "copy",
    [
        BUS,
        {"id": 9, "text": BUS["text"].upper()},
        {"id": "bus", "text": "The bus was late, so Bo walked back home."},
    ],
)
def test_a_document_is_never_its_own_example(run, write, server, copy):
    run("summarize", write("docs", copy), "--examples", write("examples", BUS, TEA, CAT))
    (prompt,) = server.prompts
    assert BUS["summary"] not in prompt
    assert TEA["summary"] in prompt and CAT["summary"] in prompt


def test_going_without_examples_is_counted(run, write):
    result = run("summarize", write("docs", BUS), "--examples", "docs")
    assert "examples left out 1, summaries without examples 1" in result.err


def test_a_long_document_is_read_whole_and_keeps_its_examples(run, write, server):
    Path("rules").write_text("Use the past tense.")
    docs = write("docs", {"id": "new", "text": long_text("doc")})
    examples = write("examples", {"text": long_text("old"), "summary": "Old things."}, TEA)
    result = run("summarize", docs, "--examples", examples, "--guidelines", "rules", *SMALL)
    (record,) = records(result)
    assert record["summary"] == "It runs from doc0 to doc149."
    assert record["annotation_counts"] == {"condensed_documents": 1, "condensed_examples": 1}
    read = set(re.findall(r"(?:doc|old)\d+", "".join(server.prompts)))
    assert len(read) == 300
    assert all(words in server.prompts[-1] for words in ("old149", "Old things", "Ann", "past"))
    assert max(len(prompt_of(b)) / 3.6 + b["max_tokens"] for b in server.bodies) <= 1200


def test_a_long_example_is_condensed_once_for_all_documents(run, write, server):
    examples = write("examples", {"text": long_text("old"), "summary": "Old things."})
    run("summarize", write("docs", TEA, BUS, CAT), "--examples", examples, "--no-cache", *SMALL)
    assert sum("old1 " in prompt for prompt in server.prompts) == 1
    assert sum("Old things" in prompt for prompt in server.prompts) == 3


def test_an_example_whose_summary_fills_the_context_is_left_out_and_counted(run, write):
    examples = write("examples", {"text": "Brief.", "summary": long_text("old")})
    (record,) = records(run("summarize", write("docs", TEA), "--examples", examples, *SMALL))
    assert record["annotation_counts"] == {"examples_left_out": 1, "summaries_without_examples": 1}


@pytest.mark.parametrize("complaint", ["maximum context length is 1200", "context length exceeded"])
def test_a_rerun_is_free_even_if_the_context_proved_smaller(run, write, server, complaint):
    server.script = lambda body: (
        error(400, complaint) if len(prompt_of(body)) > 3000 else first_and_last(body)
    )
    docs = write("docs", {"text": long_text("doc")}, TEA)
    first = run("summarize", docs)
    assert records(first)[0]["summary"] == "It runs from doc0 to doc149."
    server.bodies.clear()
    assert run("summarize", docs).out == first.out
    assert server.bodies == []


def test_notes_that_do_not_shrink_fail_the_document(run, write, server):
    server.script = lambda body: prompt_of(body)
    result = run("summarize", write("docs", {"text": long_text("doc")}), *SMALL)
    assert result.status == 1 and "could not condense" in records(result)[0]["error"]


def test_a_failure_spares_the_rest_and_only_it_is_asked_again(run, write, server):
    server.script = lambda body: "I cannot summarize that." if "bus" in prompt_of(body) else "Fine."
    docs = write("docs", TEA, BUS, {"text": " "}, {"body": "no text"}, CAT)
    result = run("summarize", docs)
    assert result.status == 1
    assert [("summary" in r, "error" in r) for r in records(result)] == [
        (True, False),
        (False, True),
        (False, True),
        (True, False),
    ]
    assert "Document bus failed" in result.err and "Skipped docs, line 4" in result.err
    server.script, server.bodies = first_and_last, []
    assert "summary" in records(run("summarize", docs))[1]
    assert len(server.bodies) == 1


def test_a_copied_example_is_answered_again_without_examples(run, write, server):
    server.script = lambda body: (
        BUS["summary"] if "<example>" in prompt_of(body) else "Here is the summary: A cat rests."
    )
    (record,) = records(run("summarize", write("docs", CAT), "--examples", write("shown", BUS)))
    assert record["summary"] == "A cat rests."
    assert record["annotation_counts"] == {
        "copied_examples": 1,
        "examples_left_out": 1,
        "preambles_removed": 1,
        "summaries_without_examples": 1,
    }


@pytest.mark.parametrize(
    "reply",
    [
        "Here is the summary: Bo walked.",
        "here's a concise summary of the text:\n\nBo walked.",
        "Sure! Here is a summary of the document.\nBo walked.",
        "Okay, here's a summary - Bo walked.",
        "Sure, I can help with that. Here are the key points:\n\nBo walked.",
        "Based on the guidelines you gave, here is the summary: Bo walked.",
        "**Summary:** Bo walked.",
        "## Summary\n\nBo walked.\n\n---\n\nLet me know if you need more. I hope this helps!",
        "<think>Here is a plan.</think><summary>Bo walked.</summary>",
        "```text\nBo walked.\n```",
    ],
)
def test_talk_around_a_summary_is_removed(reply):
    assert cleaned(reply, "The bus was late.").text == "Bo walked."


@pytest.mark.parametrize(
    "reply",
    [
        "Summary judgment was granted: the claim is barred.",
        "The court heard it. In summary: the appeal fails.",
        "The issue here is simple: the points are too few.",
        "Hope this is over soon, says Bo.",
        "#Person1# leaves at 10:30.\n- Bo stays.",
    ],
)
def test_a_summary_that_only_resembles_talk_is_kept(reply):
    assert cleaned(reply, "Hope this is over soon, says Bo.") == (reply, False)


@pytest.mark.parametrize(
    "reply",
    [
        "Here is the summary:",
        "I'm sorry, but I can't. Try again.",
        "The summary of the given text should be concise.",
        "Bo \ud83d",
    ],
)
def test_talk_alone_or_broken_text_is_no_summary(reply):
    with pytest.raises(UnusableReply):
        cleaned(reply, "The bus was late.")


def test_copies_are_told_from_summaries_of_the_same_pattern():
    for copy in (BUS["summary"].upper(), f"{BUS['summary']} A cat naps.", BUS["summary"][:33]):
        with pytest.raises(CopiedExample):
            cleaned(copy, "", [BUS["summary"]])
    alike = "Cy gave up on the slow train and went home by taxi."
    assert cleaned(alike, "", [BUS["summary"]]).text == alike


@pytest.mark.parametrize(
    ("reply", "kept"),
    [("Monica has a cat.", False), ("A cat naps on the Roof.", True), ("The Court naps.", True)],
)
def test_a_name_from_one_example_counts_as_a_copy(run, write, server, reply, kept):
    server.script = lambda body: reply if "<example>" in prompt_of(body) else "A cat rests."
    first = TEA | {"summary": "The Court hears Ann and Monica at the Roof."}
    examples = write("shown", first, BUS | {"summary": "The Court hears Bo."})
    (record,) = records(run("summarize", write("docs", CAT), "--examples", examples))
    assert record["summary"] == (reply if kept else "A cat rests.")


def test_threads_get_checked_summaries_per_perspective(run, write, server, thread):
    server.script = lambda body: json.dumps({"summary": "Summary: Take 900 mg of zinc."})
    old = thread(1, SUGGESTION=("Drink warm tea.", "Tea is advised."))
    new = thread(2, SUGGESTION=("Rest your voice.", "Rest."), CAUSE=("Dry air does it.", "Air."))
    Path("rules").write_text("[CAUSE]\nName the cause.\n")
    options = ["--examples", write("bank", new, old), "-k", 1, "--guidelines", "rules"]
    assert run("summarize", write("docs", new), "-o", "out", *options).status == 0
    suggestion, cause = (p for p in server.prompts if "<unsupported>" not in p)
    assert "Tea is advised" in suggestion and "Name the cause" not in suggestion
    assert "Air." not in cause and "Name the cause" in cause
    (checked,) = load_threads("out")
    assert "voice" in checked.summaries["SUGGESTION"] and "zinc" not in str(checked.summaries)
    assert checked.citations["CAUSE"][0].spans == (1,)
    assert checked.annotation_counts["summaries_without_examples"] == 1
    (raw,) = records(run("summarize", "docs", "--no-check", *options))
    assert raw["summaries"]["CAUSE"] == "Take 900 mg of zinc."


def test_only_its_own_unedited_output_is_replaced(run, write):
    command = ["summarize", write("docs", CAT), "-o", "out"]
    assert (run(*command).status, run(*command).status) == (0, 0)
    Path("out").write_text("Corrected.")
    assert "--force" in run(*command).err and Path("out").read_text() == "Corrected."
    assert run(*command, "--force").status == 0


def test_a_tuned_model_gets_its_own_prompt(run, write, server):
    prompts = {"perspective": None, "document": "Shorten: {{ text }}", "max_tokens": 77}
    Path("tuned").mkdir()
    write("tuned/peranssumm_prompts.json", {"version": 1, **prompts})
    run("summarize", write("docs", CAT), "--model", "tuned", *SMALL)
    assert server.prompts == [f"Shorten: {CAT['text']}"]
    long = run("summarize", write("docs", {"text": long_text("doc")}), "--model", "tuned", *SMALL)
    assert records(long)[0]["summary"] == "It runs from doc0 to doc149."
    assert {(prompt_of(b)[:8], b["max_tokens"]) for b in server.bodies} == {("Shorten:", 77)}


def test_a_pair_without_an_id_gets_its_position(run, write):
    result = run("summarize", write("docs", TEA, {"text": "New."}, CAT | {"id": 1.5}))
    assert [record["id"] for record in records(result)] == ["tea", 2]
    assert 'line 3: "id" must be a string or an integer' in result.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["docs", "-o", "docs"], "would replace an input"),
        (["docs", "--examples", "shown", "-o", "shown"], "would replace an input"),
        (["docs", "-o", "out.csv"], "JSON Lines"),
        (["docs", "--guidelines", "rules"], "no guideline here applies"),
        (["docs", "--examples", "bank"], "give pairs"),
        (["docs", "--set", "llm.context_length=big"], "wrong type"),
        (["docs", "--set", "vars.k=3"], "takes only llm."),
        (["bare"], "have no spans"),
        (["mixed"], "mixes pairs and threads"),
        (["table.csv"], "not read here"),
    ],
)
def test_what_cannot_start_costs_nothing(run, write, server, thread, arguments, message):
    labelled = thread(1, CAUSE=("Dry air.", "Air."))
    write("docs", CAT), write("shown", TEA), write("bank", labelled)
    write("bare", {"answers": ["Rest."]}), write("mixed", CAT, labelled)
    Path("rules").write_text("[CAUSE]\nName the cause.")
    Path("table.csv").write_text("text,summary\na,b\n")
    result = run("summarize", *arguments)
    assert (result.status, server.bodies) == (2, [])
    assert message in result.err and len(result.err.splitlines()) == 1
    assert json.loads(Path("docs").read_text()) == CAT
