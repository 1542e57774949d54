import json
import pickle
import shutil
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_peranssumm import InputError, SetupError, Span, Thread
from spacy_peranssumm.formats.reading import load_threads
from spacy_peranssumm.resources import CORPUS
from spacy_peranssumm.retrieval.bank import ExampleBank
from spacy_peranssumm.retrieval.embedders import OnnxEmbedder
from spacy_peranssumm.retrieval.standalone import PROBE

SAVED_V1 = Path(__file__).parent / "bank_v1"
THREADS = load_threads(CORPUS / "test_threads.jsonl")[:12]
EARS, GOUT, LICE, SCANS, VERTIGO, TICK = THREADS[:6]


@dataclass
class Watched:
    """The real default embedder, noting what it is given. `turn` makes it another model."""

    identity: str = OnnxEmbedder().identity
    query_prompt: str = ""
    turn: int = 0
    passages: list = field(default_factory=list)

    def embed(self, texts, *, query):
        if not query:
            self.passages += [text for text in texts if text != PROBE]
        return np.roll(OnnxEmbedder().embed(texts, query=query), self.turn, axis=1)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PERANSSUMM_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "indexes"


@pytest.fixture(scope="module")
def bank():
    return ExampleBank(THREADS, OnnxEmbedder())


def asking(question):
    return Thread(["No idea."], question=question)


def with_span(label, text):
    return Thread([text], spans=[Span(0, 0, len(text), label, text)])


def test_span_examples_come_in_order_of_cosine(bank):
    question = "My daughters keep bringing head lice home"
    vectors = OnnxEmbedder().embed([question] + [t.question for t in THREADS], query=False)
    expected = [THREADS[row] for row in np.argsort(-vectors[1:] @ vectors[0])]
    assert expected[0] == LICE
    assert bank.span_examples(asking(question), 5) == expected[:5]
    assert bank.span_examples(asking(question), 99) == expected
    assert bank.span_examples(asking(question), 0) == []


def test_the_query_can_be_the_answers(bank):
    thread = Thread(["Uric acid builds up after beer."], question="Head lice again?")
    assert bank.span_examples(thread, 1) == [LICE]
    assert ExampleBank(THREADS, OnnxEmbedder(), query="answers").span_examples(thread, 1) == [GOUT]


def test_summary_examples_go_by_spans_of_the_same_perspective(bank):
    examples = bank.summary_examples(with_span("CAUSE", "Uric acid, from beer."), "CAUSE", 99)
    assert examples[0] == GOUT
    assert {t.id for t in examples} == {t.id for t in THREADS if "CAUSE" in t.summaries}
    assert bank.summary_examples(with_span("JOKE", "Ha."), "JOKE", 3) == []


def test_only_labelled_threads_are_examples():
    threads = [LICE.unlabelled(), GOUT.failed("cut off"), replace(EARS, summaries=None), TICK]
    bank = ExampleBank(threads, OnnxEmbedder())
    assert {t.id for t in bank.span_examples(asking("Lice?"), 9)} == {EARS.id, TICK.id}
    assert bank.summary_examples(with_span("SUGGESTION", "Rest."), "SUGGESTION", 9) == [TICK]
    with pytest.raises(InputError, match="no labelled thread"):
        ExampleBank(threads[:2], OnnxEmbedder())


def test_threads_without_a_question_go_by_their_answers(bank):
    thread = Thread(["Pull the tick straight out with tweezers and watch for Lyme disease."])
    assert bank.span_examples(thread, 1) == [TICK]
    bare = ExampleBank([replace(t, question="", context="") for t in THREADS], OnnxEmbedder())
    assert bare.span_examples(thread, 1)[0].id == TICK.id
    assert bank.span_examples(Thread([" "]), 3) == []


def test_prompts_go_before_their_own_kind_of_text():
    embedder = OnnxEmbedder(query_prompt="query: ", passage_prompt="passage: ")
    expected = OnnxEmbedder().embed(["query: gout", "passage: gout"], query=False)
    assert (embedder.embed(["gout"], query=True) == expected[0]).all()
    assert (embedder.embed(["gout"], query=False) == expected[1]).all()


@pytest.mark.parametrize(
    "copy",
    [
        LICE,
        replace(LICE, id=7, question=LICE.question.upper(), answers=LICE.answers[::-1]),
        Thread([answer.swapcase().replace(" ", " \n") for answer in LICE.answers]),
        Thread(["\n".join([LICE.question, *LICE.answers])]),
        Thread([LICE.answers[0][30:120]], question="A title that was edited"),
        Thread([*LICE.answers, "A later reply."], question=LICE.question),
        replace(LICE.unlabelled(), answers=["Only a later reply."]),
    ],
)
def test_a_thread_is_never_its_own_example(copy):
    twin = replace(LICE, id="twin", question="Reposted")
    bank = ExampleBank([*THREADS, twin], OnnxEmbedder())
    assert len(examples := bank.span_examples(copy, 99)) == len(THREADS) - 1
    assert not {LICE.id, "twin"} & {t.id for t in examples}


def test_a_thread_is_never_its_own_summary_example(bank):
    examples = bank.summary_examples(replace(GOUT, id="other"), "CAUSE", 3)
    assert len(examples) == 3
    assert GOUT not in examples


@given(st.sampled_from(THREADS), st.booleans(), st.data())
def test_no_part_of_a_thread_finds_the_whole(bank, thread, titled, data):
    answers = data.draw(st.lists(st.sampled_from(thread.answers), min_size=1, unique=True))
    part = Thread(answers, question=thread.question if titled else "")
    assert thread not in bank.span_examples(part, 99)


@pytest.mark.parametrize(
    "stranger",
    [
        Thread(["Shave it all off."], id=EARS.id, question="My ears ring after a gig"),
        Thread(["Shave it all off."], question=EARS.question),
        Thread(["what band lol", "Rest them."], question="My ears ring after a gig"),
    ],
)
def test_an_id_a_question_or_a_stock_reply_alone_excludes_nothing(bank, stranger):
    assert bank.span_examples(stranger, 1) == [EARS]


def test_a_bots_notice_in_every_thread_excludes_nothing():
    notice = "I am a bot. Replies here are opinions and never replace a visit to your doctor."
    threads = [replace(t, answers=[*t.answers, notice]) for t in THREADS]
    examples = ExampleBank(threads, OnnxEmbedder()).span_examples(threads[0], 99)
    assert {t.id for t in examples} == {t.id for t in THREADS[1:]}


def test_a_duplicate_is_shown_once():
    bank = ExampleBank([LICE, replace(LICE, id="twin"), GOUT], OnnxEmbedder())
    assert bank.span_examples(asking("Head lice?"), 2) == [LICE, GOUT]


def test_the_index_is_built_once_on_first_use_and_is_private(cache):
    first, second = Watched(), Watched()
    bank = ExampleBank(THREADS, first)
    assert not first.passages
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: bank.span_examples(asking("Nits?"), 2), range(4)))
    assert len(first.passages) == len(THREADS)
    assert found == [ExampleBank(THREADS, second).span_examples(asking("Nits?"), 2)] * 4
    assert not second.passages
    assert {stat.S_IMODE(path.stat().st_mode) for path in cache.iterdir()} == {0o600}


def test_two_processes_build_one_index(cache):
    script = """if True:
        import sys, time
        from spacy_peranssumm.retrieval.embedders import OnnxEmbedder
        from spacy_peranssumm.retrieval.vectors import vectors_for
        class Slow(OnnxEmbedder):
            def embed(self, texts, *, query):
                if "gout" in texts:
                    print("built")
                    time.sleep(1)
                return super().embed(texts, query=query)
        print(vectors_for(["gout", "lice"], Slow(), None).matrix(["gout"]).shape)
    """
    runs = [subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) for _ in "ab"]
    output = b"".join(run.communicate()[0] for run in runs)
    assert (output.count(b"built"), output.count(b"(1, 384)")) == (1, 2)


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("other", [{"identity": "another"}, {"turn": 1}])
def test_another_models_index_is_never_used(cache, tmp_path, caplog, saved, other):
    ExampleBank(THREADS[:3], Watched()).save(tmp_path / "bank")
    embedder = Watched(**other)
    bank = (
        ExampleBank.load(tmp_path / "bank", embedder)
        if saved
        else ExampleBank(THREADS[:3], embedder)
    )
    assert bank.span_examples(asking("Head lice?"), 1) == [LICE]
    assert len(embedder.passages) == 3
    assert ("saved index does not fit" in caplog.text) == saved


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-99], lambda data: data[:900] + b"x" * 9 + data[909:]],
)
def test_a_damaged_cache_is_rebuilt(cache, damage):
    ExampleBank(THREADS[:3], Watched()).span_examples(EARS, 1)
    (path,) = cache.glob("*.npz")
    path.write_bytes(damage(path.read_bytes()))
    assert ExampleBank(THREADS[:3], Watched()).span_examples(asking("Head lice?"), 1) == [LICE]


def test_a_saved_bank_moves_and_is_not_embedded_again(cache, tmp_path):
    bank = ExampleBank(THREADS[:4], Watched())
    bank.save(tmp_path / "here")
    shutil.rmtree(cache)
    moved = (tmp_path / "here").rename(tmp_path / "there")
    loaded = ExampleBank.load(moved, Watched())
    shutil.rmtree(moved)
    assert loaded.span_examples(TICK, 3) == bank.span_examples(TICK, 3)
    assert loaded.summary_examples(VERTIGO, "CAUSE", 2) == bank.summary_examples(
        VERTIGO, "CAUSE", 2
    )
    assert loaded.fingerprint == bank.fingerprint
    assert not loaded.embedder.passages


def test_a_bank_saved_in_format_1_opens(cache):
    bank = ExampleBank.load(SAVED_V1, Watched())
    assert [t.id for t in bank.span_examples(asking("I burnt my finger"), 2)] == ["burn", "cough"]
    assert not bank.embedder.passages


def test_an_edited_saved_bank_is_embedded_again(cache, tmp_path):
    path = shutil.copytree(SAVED_V1, tmp_path / "bank") / "threads.jsonl"
    burn, cough = map(json.loads, path.read_text().splitlines())
    path.write_text(json.dumps(burn) + "\n" + json.dumps(cough | {"question": "Head lice?"}))
    bank = ExampleBank.load(path.parent, Watched())
    assert bank.span_examples(asking("Nits"), 1)[0].id == "cough"
    assert "Head lice?" in bank.embedder.passages


def test_a_later_format_is_refused(tmp_path):
    np.savez(tmp_path / "index.npz", version=2)
    with pytest.raises(InputError, match="later release"):
        ExampleBank.load(tmp_path, OnnxEmbedder())


def test_the_fingerprint_follows_what_changes_the_examples(bank):
    others = [
        ExampleBank(THREADS[1:], OnnxEmbedder()),
        ExampleBank([replace(EARS, summaries={}), *THREADS[1:]], OnnxEmbedder()),
        ExampleBank(THREADS, OnnxEmbedder(query_prompt="query: ")),
        ExampleBank(THREADS, OnnxEmbedder(passage_prompt="passage: ")),
        ExampleBank(THREADS, OnnxEmbedder(filename="onnx/model.onnx")),
        ExampleBank(THREADS, OnnxEmbedder(), query="answers"),
    ]
    assert len({each.fingerprint for each in [bank, *others]}) == 7


def test_a_used_bank_can_be_pickled(bank):
    examples = bank.span_examples(SCANS, 3)
    assert pickle.loads(pickle.dumps(bank)).span_examples(SCANS, 3) == examples


def test_an_unknown_query_is_refused():
    with pytest.raises(SetupError, match='"question" or "answers"'):
        ExampleBank(THREADS, OnnxEmbedder(), query="title")
