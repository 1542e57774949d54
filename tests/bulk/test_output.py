"""Resuming and file safety, with an engine that can fail or stop at any thread."""

import json
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_peranssumm import InputError, PerAnsSummError, SetupError, Span, Thread
from spacy_peranssumm.bulk.run import Run, Tally
from spacy_peranssumm.formats.writing import Format, format_for
from spacy_peranssumm.outputs import Output


class Engine:
    def __init__(self, fingerprint="one", failing=(), stop_after=None, meanwhile=None):
        self.fingerprint, self.failing, self.stop_after = fingerprint, failing, stop_after
        self.meanwhile = meanwhile
        self.seen = []

    def annotate(self, threads):
        for thread in threads:
            if len(self.seen) == self.stop_after:
                raise KeyboardInterrupt
            text = thread.answers[0]
            self.seen.append(text)
            if self.meanwhile:
                self.meanwhile(text)
            if text in self.failing:
                yield thread.failed("no reply")
            else:
                yield replace(thread, spans=[Span(0, 0, len(text), self.fingerprint, text)])


def threads(texts):
    return iter([Thread([text]) for text in texts])


def run(path, texts, *, restart=False, force=False, format=None, **behaviour):
    """The texts that were annotated, or None if the run found nothing to do."""
    engine = Engine(**behaviour)
    output = Run(Output(path, force=force), format or format_for(path), restart=restart)
    try:
        with output.claimed():
            changed = output.complete(threads(texts), engine, Tally())
    except KeyboardInterrupt:
        changed = True
    return "".join(engine.seen) if changed else None


def calm(texts, fingerprint="one"):
    results = Engine(fingerprint).annotate(threads(texts))
    return "".join(f"{thread.to_json()}\n" for thread in results).encode()


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


@given(
    texts=st.text("abcé\u2028", min_size=1, max_size=10),
    mishaps=st.lists(
        st.tuples(
            st.sets(st.sampled_from("abc")), st.none() | st.integers(0, 8), st.integers(0, 200)
        ),
        max_size=4,
    ),
)
def test_any_failures_stops_and_torn_writes_end_in_the_calm_output(texts, mishaps):
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out.jsonl")
        for failing, stop_after, lost_bytes in mishaps:
            run(out, texts, failing=failing, stop_after=stop_after)
            if out.exists() and lost_bytes:
                out.write_bytes(out.read_bytes()[:-lost_bytes])
        run(out, texts)
        assert out.read_bytes() == calm(texts)
        assert run(out, texts) is None


def test_only_failed_and_unwritten_threads_are_annotated_again(out):
    assert run(out, "abcdef", failing="bd", stop_after=5) == "abcde"
    out.chmod(0o640)
    assert run(out, "abcdef", failing="d") == "bdf"
    assert run(out, "abcdef") == "d"
    assert out.read_bytes() == calm("abcdef")
    assert out.stat().st_mode & 0o777 == 0o640


def test_new_and_corrected_threads_take_their_places(out):
    run(out, "bcxd", failing="x")
    assert run(out, "abcyde") == "aye"
    assert out.read_bytes() == calm("abcyde")


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
@pytest.mark.parametrize(
    ("texts", "fingerprint"), [("axc", "one"), ("ab", "one"), ("cba", "one"), ("abc", "two")]
)
def test_changes_are_refused_until_restart(tmp_path, name, texts, fingerprint):
    out = tmp_path / name
    run(out, "abc")
    before = files(tmp_path)
    with pytest.raises(InputError, match="add --restart"):
        run(out, texts, fingerprint=fingerprint, meanwhile=pytest.fail)
    assert files(tmp_path) == before
    assert run(out, texts, fingerprint=fingerprint, restart=True) == texts
    run(tmp_path / f"calm-{name}", texts, fingerprint=fingerprint)
    assert out.read_bytes() == (tmp_path / f"calm-{name}").read_bytes()


def test_restart_can_change_the_format_both_ways(out):
    run(out, "ab")
    with pytest.raises(InputError, match="in the format threads"):
        run(out, "ab", format=Format.LABEL_STUDIO)
    run(out, "ab", format=Format.LABEL_STUDIO, restart=True)
    assert len(json.loads(out.read_bytes())) == 2
    run(out, "ab", restart=True)
    assert out.read_bytes() == calm("ab")


def test_a_restart_that_gets_no_result_keeps_the_earlier_output(out):
    run(out, "abc")
    run(out, "abc", fingerprint="two", restart=True, stop_after=0)
    assert out.read_bytes() == calm("abc")


def test_settings_may_change_while_nothing_has_succeeded(out):
    run(out, "ab", failing="ab")
    run(out, "ab", fingerprint="two")
    assert out.read_bytes() == calm("ab", "two")


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
@pytest.mark.parametrize("restart", [False, True])
def test_an_unrelated_file_is_left_alone(tmp_path, name, restart):
    out = tmp_path / name
    out.write_bytes(calm("a"))
    with pytest.raises(InputError, match="not the output of an earlier run"):
        run(out, "abc", restart=restart)
    assert list(tmp_path.iterdir()) == [out]
    assert out.read_bytes() == calm("a")
    run(out, "xyz", force=True, stop_after=0)
    assert out.read_bytes() == calm("a")
    run(out, "xyz", force=True, stop_after=1)
    assert run(out, "xyz") == "yz"


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(
    "edit",
    [
        lambda data: data.replace(b"one", b"CAUSE", 1),
        lambda data: data + b"my note",
        lambda data: data + b'{"mine": 1}',
        lambda data: data + calm("z"),
        lambda data: b"something else entirely\n",
    ],
)
def test_an_edited_output_is_left_alone(tmp_path, name, restart, edit):
    out = tmp_path / name
    run(out, "abc", failing="b")
    out.write_bytes(edit(out.read_bytes()))
    before = out.read_bytes()
    with pytest.raises(InputError, match="has been edited"):
        run(out, "abc", restart=restart)
    assert out.read_bytes() == before


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_an_edit_made_during_a_retry_is_kept(tmp_path, name):
    out = tmp_path / name
    run(out, "abc", failing="b")
    edited = out.read_bytes().replace(b"one", b"two", 1)
    with pytest.raises(InputError, match="has been edited"):
        run(out, "abc", meanwhile=lambda _: out.write_bytes(edited))
    assert out.read_bytes() == edited


def test_an_output_swapped_during_the_run_is_not_called_complete(out):
    def save_as_an_editor_does(text):
        if text == "b":
            Path(shutil.copy(out, out.with_name("saved"))).replace(out)

    with pytest.raises(InputError, match="has been edited"):
        run(out, "abc", meanwhile=save_as_an_editor_does)


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_an_empty_or_deleted_output_is_written_afresh(tmp_path, name):
    out = tmp_path / name
    out.touch()
    assert run(out, "ab") == "ab"
    out.unlink()
    assert run(out, "cd", fingerprint="two") == "cd"
    assert out.stat().st_size


def test_lines_that_outlived_their_digests_in_a_power_cut_are_kept(out):
    run(out, "abcd", stop_after=3)
    digests = out.with_name(".out.jsonl.run") / "digests"
    digests.write_bytes(digests.read_bytes()[:11])
    out.write_bytes(out.read_bytes() + bytes(50))
    assert run(out, "abcd") == "d"
    assert out.read_bytes() == calm("abcd")
    assert run(out, "abcd") is None


@pytest.mark.parametrize("lines_in_place", [False, True])
def test_a_kill_on_either_side_of_a_retry_s_rename_is_recovered(tmp_path, out, lines_in_place):
    run(out, "abc", failing="b")
    run(tmp_path / "whole.jsonl", "abc")
    state = tmp_path / ".out.jsonl.run"
    shutil.copy(tmp_path / ".whole.jsonl.run" / "digests", state / "draft.digests")
    shutil.copy(tmp_path / "whole.jsonl", out if lines_in_place else state / "draft.jsonl")
    assert run(out, "abc") == (None if lines_in_place else "b")
    assert out.read_bytes() == calm("abc")
    assert not list(state.glob("draft.*"))


def test_a_second_run_is_kept_out_even_through_a_link(tmp_path, out):
    (tmp_path / "link.jsonl").symlink_to(out)

    def second_run(_):
        with pytest.raises(SetupError, match="another run"):
            run(tmp_path / "link.jsonl", "xyz")

    assert run(out, "abc", meanwhile=second_run) == "abc"
    assert out.read_bytes() == calm("abc")


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_other_formats_resume_and_leave_no_second_copy(tmp_path, name):
    out, texts = tmp_path / name, ["first text", "second text", "third text"]
    run(out, texts, stop_after=1)
    assert not out.exists()
    assert run(out, texts, failing=["third text"]) == "second textthird text"
    assert run(out, texts) == "third text"
    assert run(out, texts) is None
    state = files(tmp_path / f".{name}.run")
    assert state
    assert not any(b" text" in data for data in state.values())


def test_remaining_names_the_work_and_changes_nothing(tmp_path, out):
    run(out, "abcd", failing="b", stop_after=3)
    before = files(tmp_path)
    remaining = Run(Output(out), Format.THREADS).remaining(threads("abcd"), "one")
    assert [thread.answers for thread in remaining] == [["b"], ["d"]]
    assert files(tmp_path) == before


def test_odd_carried_fields_do_not_look_like_a_changed_input(out):
    thread = Thread(["a"], extra={"score": float("nan"), "cut": "\ud83d"})
    for expected in (True, False):
        output = Run(Output(out), Format.THREADS)
        with output.claimed():
            assert output.complete(iter([thread]), Engine(), Tally()) is expected
    assert json.loads(out.read_bytes())["cut"] == "\ud83d"


def test_an_unfinished_run_of_version_1_can_be_finished(tmp_path, out):
    shutil.copytree(Path(__file__).parent / "run_v1", tmp_path, dirs_exist_ok=True)
    assert run(out, "abcd") == "bd"
    assert out.read_bytes() == calm("abcd")


@pytest.mark.parametrize(
    ("record", "message"), [('{"version": 99}', "later release"), ("[", "is damaged")]
)
def test_a_state_that_cannot_be_read_is_explained(out, record, message):
    run(out, "a")
    (out.with_name(".out.jsonl.run") / "run.json").write_text(record)
    with pytest.raises(PerAnsSummError, match=message):
        run(out, "a")
    assert out.read_bytes() == calm("a")
