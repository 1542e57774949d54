import gzip
import json
import os
import re
import resource
import subprocess
from contextlib import redirect_stdout, suppress
from pathlib import Path
from unittest.mock import patch

import pytest
from support.chat_server import error, own_part, plain_reply, prompt_of

from spacy_peranssumm import Thread
from spacy_peranssumm.local.tagger import Tagger

OUT = Path("out.jsonl")


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def test_a_file_and_a_pipe_get_the_same_lines_and_a_rerun_does_nothing(cli, short_threads):
    source = short_threads(5)
    first = cli("annotate", source, "-o", OUT)
    assert (first.status, first.out) == (0, "")
    assert first.err.startswith("Done: 5 threads, 0 failed")
    written = records(OUT.read_text())
    assert [r["answers"] for r in written] == [r["answers"] for r in records(source.read_text())]
    assert any(r["spans"] and r["summaries"] for r in written)
    assert cli("annotate", source).out == OUT.read_text()
    modified = OUT.stat().st_mtime_ns
    again = cli("annotate", source, "-o", OUT)
    assert (again.status, OUT.stat().st_mtime_ns) == (0, modified)
    assert "already complete" in again.err


@pytest.mark.parametrize("command", ["convert", "report"])
def test_no_other_command_replaces_the_results(cli, short_threads, command):
    cli("annotate", short_threads(2), "-o", OUT)
    results = OUT.read_bytes()
    Path("copy.jsonl").write_bytes(results.splitlines()[0])
    refused = cli(command, "copy.jsonl", "-o", OUT)
    assert (refused.status, OUT.read_bytes()) == (2, results)
    assert "--force" in refused.err


@pytest.mark.parametrize("name", ["out.jsonl", "out.parquet"])
def test_a_private_input_gives_a_private_output(cli, short_threads, name):
    short_threads(1).chmod(0o600)
    assert cli("annotate", "in.jsonl", "-o", name).status == 0
    assert Path(name).stat().st_mode & 0o77 == 0


@pytest.mark.parametrize("fault", [IndexError, MemoryError, RecursionError])
def test_an_unexpected_error_fails_only_its_thread(cli, short_threads, monkeypatch, fault):
    calm = cli("annotate", short_threads(12)).out.splitlines()
    tag = Tagger.tag

    def fragile(self, threads, *more, **options):
        if any("day 5?" in thread.question for thread in threads):
            raise fault
        return tag(self, threads, *more, **options)

    monkeypatch.setattr(Tagger, "tag", fragile)
    result = cli("annotate", "in.jsonl")
    lines = result.out.splitlines()
    assert result.status == 1 and fault.__name__ in json.loads(lines.pop(5))["error"]
    assert lines == calm[:5] + calm[6:]


def test_changed_settings_need_restart(cli, short_threads):
    command = ["annotate", short_threads(2), "-o", OUT]
    cli(*command)
    refused = cli(*command, "--spans-only")
    assert (refused.status, refused.err.count("\n")) == (2, 1)
    assert "--restart" in refused.err
    assert cli(*command, "--spans-only", "--restart").status == 0
    assert not any("summaries" in record for record in records(OUT.read_text()))


def test_a_bad_record_is_reported_by_line_and_can_be_corrected(cli):
    lines = [
        '{"answers": []}',
        '{"answers": "Rest."}',
        '{"answers": [""], "left_out": {"deleted": 2}}',
    ]
    Path("in.jsonl").write_text("\n".join(lines))
    result = cli("annotate", "in.jsonl", "-o", OUT)
    assert result.status == 1
    assert re.search(r"in.jsonl.*line 2.*answers", result.err)
    assert "2 threads, 0 failed, 1 bad record skipped" in result.err
    assert "left out of the input: 2 deleted" in result.err
    assert [record["spans"] for record in records(OUT.read_text())] == [[], []]
    assert cli("annotate", "in.jsonl", "-o", OUT).status == 1
    Path("in.jsonl").write_text("\n".join(lines).replace('"Rest."', '["Rest."]'))
    assert cli("annotate", "in.jsonl", "-o", OUT).status == 0
    assert [record["answers"] for record in records(OUT.read_text())] == [[], ["Rest."], [""]]


def test_an_input_that_breaks_off_keeps_what_was_read(cli):
    lines = (json.dumps({"answers": [], "pad": os.urandom(20_000).hex()}) for _ in range(40))
    Path("in.jsonl.gz").write_bytes(gzip.compress("\n".join(lines).encode())[:-100_000])
    result = cli("annotate", "in.jsonl.gz", "-o", OUT)
    assert result.status == 1
    assert 0 < len(records(OUT.read_text())) < 40


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.jsonl", "-o", OUT], "missing.jsonl"),
        (["in.jsonl", "-o", "in.jsonl", "--restart"], "replace an input"),
        (["in.jsonl", "-o", "symbolic"], "replace an input"),
        (["in.jsonl", "-o", "hard"], "replace an input"),
        (["in.jsonl", "-o", "."], "is a folder"),
        (["in.jsonl", "-o", OUT, "--pipeline", "nonesuch"], "nonesuch"),
        (["in.jsonl", "-o", OUT, "--view"], "--view"),
        (["in.jsonl", "--to", "parquet"], "with -o"),
        (["in.jsonl", "--input-price", "1"], "--output-price"),
    ],
)
def test_a_run_that_cannot_start_says_why_and_leaves_nothing(
    cli, short_threads, tmp_path, arguments, message
):
    source = short_threads(1)
    Path("symbolic").symlink_to(source)
    Path("hard").hardlink_to(source)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = cli("annotate", *arguments)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_standard_output_may_not_lead_into_the_input(start, short_threads):
    source = short_threads(1)
    before = source.read_bytes()
    with source.open("ab") as appended:
        assert start(source, stdout=appended).wait() == 2
    assert source.read_bytes() == before


@pytest.mark.parametrize("name", ["out.parquet", "out.spacy"])
def test_the_suffix_picks_the_format(cli, short_threads, name):
    source = short_threads(3)
    assert cli("annotate", source, "-o", name).status == 0
    assert not Path(name).read_bytes().startswith(b"{")
    assert records(cli("convert", name, "-o", "-").out) == records(cli("annotate", source).out)


def test_a_full_disk_is_explained_and_the_same_command_finishes(cli, short_threads):
    command = ["annotate", short_threads(30), "-o", OUT]
    calm = cli(*command[:2]).out
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limits[1]))
    try:
        stopped = cli(*command)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (stopped.status, OUT.stat().st_size) == (2, 5000)
    assert re.fullmatch(r"peranssumm: out.jsonl: .*make room.*\n", stopped.err)
    assert "from an earlier run" in cli(*command).err
    assert OUT.read_text() == calm


def test_failed_threads_alone_are_retried_and_the_counts_are_the_server_s(
    cli, short_threads, server
):
    def script(body):
        prompt = prompt_of(body)
        if "day 1?" in own_part(prompt):
            return error(400, "not this one")
        return plain_reply(prompt).replace("I slept badly on night 2", "Zebras graze quietly")

    server.script = script
    command = ["annotate", short_threads(3), "-o", OUT, *server.options, "--spans-only"]
    first = cli(*command)
    assert first.status == 1
    assert "3 threads, 1 failed" in first.err
    assert ["error" in r and "spans" not in r for r in records(OUT.read_text())] == [0, 1, 0]
    server.script, server.bodies = lambda body: None, []
    second = cli(*command, "--input-price", 2000, "--output-price", 0)
    (prompt,) = server.prompts
    tokens = len(prompt) // 16 * 4 + 2
    assert second.status == 0
    assert "3 threads (2 from an earlier run), 0 failed" in second.err
    assert "dropped quotes 1" in second.err
    assert f"1 request, {tokens:,} prompt tokens" in second.err
    assert f"cost {tokens / 500:.4f}" in second.err


def test_a_wrong_key_stops_at_once_and_leaves_no_output(cli, short_threads, server):
    server.script = lambda body: error(401, "bad key")
    result = cli("annotate", short_threads(200), "-o", OUT, *server.options)
    assert result.status == 2 and re.fullmatch("Text goes to .*\nperanssumm: .*\n", result.err)
    assert len(server.bodies) < 200
    assert not list(Path().glob("*out.jsonl*"))


def test_a_dry_run_sends_and_writes_nothing_and_counts_what_remains(cli, short_threads, server):
    command = ["annotate", "in.jsonl", "-o", OUT, *server.options, "--spans-only"]
    short_threads(4)
    estimate = cli(*command, "--dry-run", "--input-price", 1, "--output-price", 1)
    assert re.search(r"4 threads.*\n.*4 requests, [\d,]+ prompt tokens.*cost 0\.0", estimate.out)
    assert not server.bodies
    assert not list(Path().glob("*out.jsonl*"))
    cli(*command)
    short_threads(6)
    assert "2 requests" in cli(*command, "--dry-run").out


def test_the_cache_is_shown_used_and_cleared(cli, short_threads, server, tmp_path):
    command = ["annotate", short_threads(2), *server.options, "--spans-only"]
    cli(*command)
    assert "0 requests, 2 answered from the cache" in cli(*command).err
    assert re.search(rf"{tmp_path}/cache/replies\t[\d.]+ kB", cli("cache").out)
    (tmp_path / "cache" / "mine.txt").touch()
    assert cli("cache", "clear").status == 0
    assert "2 requests" in cli(*command).err
    assert (tmp_path / "cache" / "mine.txt").exists()


def test_huge_threads_work_and_one_past_the_limit_is_skipped(cli):
    threads = [
        Thread([f"You should see a doctor within {n % 50} days." for n in range(3000)]),
        Thread(["You should drink more water and go to bed earlier. " * 2000 + "Try yoga."]),
        Thread(["word " * 250_000]),
    ]
    Path("in.jsonl").write_text("\n".join(thread.to_json() for thread in threads))
    result = cli("annotate", "in.jsonl")
    many, long = map(Thread.from_record, records(result.out))
    assert result.status == 1
    assert max(span.answer for span in many.spans) > 2900
    assert max(span.end for span in long.spans) > 100_000
    assert all(0 < len(text) < 5000 for t in (many, long) for text in t.summaries.values())
    assert re.search("line 3.*characters", result.err)


def test_view_can_be_forced_in_a_pipe(cli, short_threads):
    shown = cli("annotate", short_threads(1), "--view").out
    assert "[SUGGESTION: Try walking 0 steps" in shown
    assert "\x1b" not in shown


@pytest.fixture
def terminal(monkeypatch):
    """A real terminal, and a function that closes it and gives all that was drawn."""
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    ours, theirs = os.openpty()
    with os.fdopen(ours, "rb", buffering=0) as far_end, os.fdopen(theirs, "w") as screen:

        def drawn():
            screen.close()
            data = b""
            with suppress(OSError):  # Linux ends a terminal with an error.
                while more := far_end.read(65536):
                    data += more
            return data.decode()

        yield screen, drawn


def test_a_terminal_gets_the_coloured_view_of_standard_input(cli, short_threads, terminal):
    screen, drawn = terminal
    with short_threads(1).open() as source, patch("sys.stdin", source), redirect_stdout(screen):
        assert cli("annotate", "-").status == 0
    assert "\x1b[32mTry walking" in drawn()


def test_a_pipe_gets_lines_beside_a_progress_bar_and_may_close_early(
    start, short_threads, terminal
):
    screen, drawn = terminal
    process = start(short_threads(5000), stdout=subprocess.PIPE, stderr=screen)
    head = subprocess.Popen(["head", "-1"], stdin=process.stdout, stdout=subprocess.PIPE)
    process.stdout.close()
    shown = drawn()
    assert json.loads(head.communicate()[0])["spans"]
    assert process.wait() == 0
    assert re.search(r"Annotating.*\d+/5000", shown)
    assert not re.search("Error|pipe|Done", shown)
