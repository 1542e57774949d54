import errno
import os
import signal
import stat
import subprocess
import sys

import pytest

from spacy_peranssumm import InputError, SetupError
from spacy_peranssumm.outputs import Output


def write(path, text="new", command="convert", **options):
    with Output(path, command, **options).file() as draft:
        draft.write_text(text)


def fill(path, files, **options):
    with Output(path, "train", **options).folder() as draft:
        for name, text in files.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)


def contents(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.txt"


def test_an_empty_file_and_own_output_are_replaced(out):
    out.touch()
    write(out, "first")
    write(out, "second")
    assert out.read_text() == "second"


@pytest.mark.parametrize("kind", ["unrelated", "edited", "another command's", "a copy"])
def test_anything_else_needs_force(out, kind):
    if kind != "unrelated":
        name = "other.txt" if kind == "a copy" else out.name
        write(out.with_name(name), "mine", "report" if kind == "another command's" else "convert")
    out.write_text(kept := "corrected" if kind == "edited" else "mine")
    with pytest.raises(InputError, match="--force"):
        write(out)
    assert out.read_text() == kept
    write(out, force=True)
    assert out.read_text() == "new"


def test_an_edit_made_during_the_work_is_kept(out):
    with pytest.raises(InputError, match="--force"), Output(out, "convert").file() as draft:
        draft.write_text("new")
        out.write_text("mine")
    assert out.read_text() == "mine"


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_never_replaced(out, tmp_path, link):
    out.write_text("mine")
    link(out, tmp_path / "link")
    for inputs in ([None, out], [tmp_path]):
        with pytest.raises(InputError, match="replace an input"):
            write(tmp_path / "link", inputs=inputs, force=True)


@pytest.mark.parametrize(
    ("folder", "file", "expected"),
    [(0o755, 0o644, 0o644), (0o755, 0o640, 0o640), (0o755, 0o400, 0o600), (0o700, 0o644, 0o600)],
)
def test_an_output_is_no_more_open_than_its_input(out, tmp_path, folder, file, expected):
    source = tmp_path / "in" / "threads"
    source.parent.mkdir()
    source.touch()
    source.chmod(file)
    source.parent.chmod(folder)
    out.touch()
    out.chmod(0o644)
    write(out, inputs=[source])
    fill(tmp_path / "model", {"a/b": "x"}, inputs=[source])
    assert mode(out) == expected and mode(tmp_path / "model/a/b") & ~expected & 0o77 == 0


def test_a_full_disk_leaves_nothing(tmp_path):
    output = Output(tmp_path / "new" / "out.txt", "convert")
    with pytest.raises(SetupError, match=r"out\.txt: No space"), output.file() as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert list(tmp_path.iterdir()) == []


def test_sigterm_leaves_nothing(out, tmp_path):
    program = (
        "import signal, sys; from spacy_peranssumm.outputs import Output\n"
        "with Output(sys.argv[1], 'convert').file() as draft:\n"
        "    draft.write_text('half'); signal.raise_signal(signal.SIGTERM)"
    )
    assert subprocess.run([sys.executable, "-c", program, out]).returncode == 128 + signal.SIGTERM
    assert list(tmp_path.iterdir()) == []


def test_a_folder_keeps_added_files_and_loses_its_own_stale_ones(tmp_path):
    fill(tmp_path, {"config": "1", "part/old": "1"})
    (tmp_path / "part" / "notes").write_text("mine")
    fill(tmp_path, {"config": "2", "part/new": "2"})
    assert contents(tmp_path) == {"config": "2", "part/new": "2", "part/notes": "mine"}


@pytest.mark.parametrize("name", ["config", "added"])
def test_a_folder_loses_no_edit_without_force(tmp_path, name):
    fill(tmp_path, {"config": "1"})
    (tmp_path / name).write_text("mine")
    before, files = contents(tmp_path), {"config": "2", "added": "2"}
    with pytest.raises(InputError, match=f"{name} .*--force"):
        fill(tmp_path, files)
    assert contents(tmp_path) == before
    fill(tmp_path, files, force=True)
    assert contents(tmp_path) == files


def test_an_unrelated_folder_needs_force_and_keeps_its_files(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(InputError, match="--force"):
        fill(tmp_path, {"config": "1"})
    fill(tmp_path, {"config": "1"}, force=True)
    assert contents(tmp_path) == {"config": "1", "notes": "mine"}
