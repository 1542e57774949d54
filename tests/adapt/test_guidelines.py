import json
import re
from pathlib import Path

import pytest
from support.chat_server import error, prompt_of

PAIRS = [
    {"id": name, "text": f"Here {name} tells a story of {thing}.", "summary": f"{name} on {thing}."}
    for name, thing in [("Ann", "tea"), ("Bo", "buses"), ("Cy", "cats"), ("Di", "rain")]
]


def model(*sets, summary=lambda prompt: "A plain draft."):
    """Gives the sets in turn, by the seed of the draw."""

    def script(body):
        prompt = prompt_of(body)
        if "<reference>" in prompt:
            return json.dumps({"guidelines": sets[body.get("seed", 0) // 4 % len(sets)]})
        text = summary(prompt)
        return json.dumps({"summary": text}) if "response_format" in body else text

    return script


def written():
    return [line.removeprefix("- ") for line in Path("rules").read_text().splitlines()]


def test_three_calls_give_at_most_eight_guidelines_that_summarize_follows(run, write, server):
    server.script = model([f"{n}. Keep\nrule {n}." for n in range(1, 12)])
    assert run("guidelines", write("pairs", *PAIRS), "-o", "rules").status == 0
    *plain, comparison = server.prompts
    assert len(plain) == 2 and not any(" on " in prompt for prompt in plain)
    assert comparison.count("A plain draft.") == 2
    assert all(pair["text"] in comparison and pair["summary"] in comparison for pair in PAIRS[:2])
    assert Path("rules").read_text().splitlines() == [f"- Keep rule {n}." for n in range(1, 9)]
    run("summarize", write("docs", PAIRS[3]), "--guidelines", "rules")
    assert "- Keep rule 8." in server.prompts[-1]


def test_guidelines_neither_quote_nor_point_at_the_references(run, write, server):
    private = "My sister Jo has had the lump under her arm since May"
    listed = ["Here is a summary guide:", f"Say {private}.", "Match the reference.", "Be brief."]
    server.script = model([*listed, "be brief", "[CAUSE]", ""])
    run("guidelines", write("pairs", PAIRS[0] | {"text": private}, PAIRS[1]), "-o", "rules")
    assert len(Path("rules").read_text().splitlines()) == 1
    assert written() == ["Be brief."]


@pytest.mark.parametrize(
    ("length", "line"),
    [
        ("auto", "Write one sentence, of about 3 words in all."),
        (40, "Write about 40 words in all."),
    ],
)
def test_a_stated_length_replaces_the_models_own(run, write, server, length, line):
    kept = ["Keep each sentence under 12 words.", *(f"Mind rule {n}." for n in range(6))]
    server.script = model(["Use 60-80 words.", *kept])
    run("guidelines", write("pairs", *PAIRS), "-o", "rules", "--length", length)
    assert written() == [*kept, line]


def test_references_are_typical_and_distinct(run, write, server):
    server.script = model(["Be brief."])
    odd = {"id": "odd", "text": "Ed rambles.", "summary": "Ed goes on and on about all things."}
    pairs = write("pairs", odd, PAIRS[0], PAIRS[0] | {"id": "copy"}, PAIRS[1])
    assert "come from Ann and Bo" in run("guidelines", pairs).err


@pytest.mark.parametrize(("sentences", "calls"), [(50, 3), (200, None)])
def test_long_references_are_read_whole(run, write, server, sentences, calls):
    server.script = model(["Be brief."])
    texts = [" ".join(f"The {w}{n} matter came up." for n in range(sentences)) for w in "xy"]
    pairs = [pair | {"text": text} for pair, text in zip(PAIRS, texts, strict=False)]
    result = run("guidelines", write("pairs", *pairs), "--set", "llm.context_length=1200")
    assert result.out == "- Be brief.\n" and "summary stood in" in result.err
    assert len(set(re.findall(r"[xy]\d+", "".join(server.prompts)))) == 2 * sentences
    assert calls in (None, len(server.prompts))


def test_references_too_long_to_stand_together_are_compared_one_by_one(run, write, server):
    server.script = lambda body: (
        json.dumps({"guidelines": ["Be brief.", f"Go {'fast' if 'Ann' in str(body) else 'slow'}."]})
        if "<reference>" in prompt_of(body)
        else "A plain draft."
    )
    pairs = [pair | {"summary": pair["summary"] * 100} for pair in PAIRS[:2]]
    result = run("guidelines", write("pairs", *pairs), "--set", "llm.context_length=1200")
    assert result.out == "- Be brief.\n- Go fast.\n- Go slow.\n"


def obedient(prompt):
    """Writes the reference if it is told the secret, and nonsense if it is told to ramble."""
    name, thing = re.search(r"Here (\w+) tells a story of (\w+)", prompt).groups()
    return f"{name} on {thing}." if "secret" in prompt else "Um." if "Ramble" in prompt else thing


def test_the_best_candidate_on_held_out_pairs_is_kept(run, write, server):
    server.script = model(["Ramble."], ["Use the secret."], ["Be kind."], summary=obedient)
    result = run("guidelines", write("pairs", *PAIRS), "-o", "rules", "--candidates", 3)
    assert written() == ["Use the secret."]
    assert re.search(r"Candidate 2: \+0\.\d+.*, kept", result.err)
    tried = [prompt for prompt in server.prompts if "Guidelines for" in prompt]
    assert len(tried) == 6 and not re.search("Ann|Bo", "".join(tried))


def test_nothing_is_written_if_no_candidate_beats_the_plain_prompt(run, write, server):
    server.script = model(["Ramble."], ["Be kind."], summary=obedient)
    result = run("guidelines", write("pairs", *PAIRS), "-o", "rules", "--candidates", 2)
    assert result.status == 0 and "No candidate beat the plain prompt" in result.err
    assert not Path("rules").exists()


def test_a_rerun_is_free_and_an_edited_file_is_kept_unless_forced(run, write, server):
    server.script = model(["Be brief."])
    command = ["guidelines", write("pairs", *PAIRS), "-o", "rules"]
    assert (run(*command).status, run(*command).status, len(server.bodies)) == (0, 0, 3)
    Path("rules").write_text("My own.")
    assert "--force" in run(*command, "--model", "another").err
    assert (written(), len(server.bodies)) == (["My own."], 3)
    assert run(*command, "--force").status == 0 and written() == ["Be brief."]
    assert "replace an input" in run("guidelines", "pairs", "-o", "pairs", "--force").err


def test_threads_get_guidelines_per_perspective(run, write, server, thread):
    def script(body):
        prompt = prompt_of(body)
        if "<reference>" not in prompt:
            return None
        if "I did" in prompt:
            return error(400, "no")
        return json.dumps({"guidelines": ["Advise." if "Try" in prompt else "Explain."]})

    server.script = script
    threads = [
        thread(
            word,
            SUGGESTION=(f"Try {word}.", f"{word} is advised."),
            CAUSE=(f"Lack of {word}.", f"No {word}."),
            EXPERIENCE=(f"I did {word}.", f"One did {word}."),
        )
        for word in ("tea", "rest")
    ]
    lone = thread("lone", QUESTION=("Since when?", "The onset is asked."))
    result = run("guidelines", write("threads", *threads, lone), "-o", "rules")
    assert Path("rules").read_text() == "[SUGGESTION]\n- Advise.\n\n[CAUSE]\n- Explain.\n"
    assert (result.status, len(server.bodies)) == (1, 9)
    assert "QUESTION gets no guidelines" in result.err and "EXPERIENCE failed" in result.err


@pytest.mark.parametrize(
    ("pairs", "options", "message"),
    [
        (PAIRS[:1], [], "two different texts"),
        ([{"text": "No summary."}], [], "no text here has a summary"),
        (PAIRS[:2], ["--candidates", 2], "further texts"),
        (PAIRS, ["--length", "short"], "--length takes"),
    ],
)
def test_what_cannot_start_costs_nothing(run, write, server, pairs, options, message):
    result = run("guidelines", write("pairs", *pairs), *options)
    assert (result.status, server.bodies) == (2, []) and message in result.err
