"""`peranssumm cache`"""

from pathlib import Path

import typer
from rich.filesize import decimal

from ..llm.cache import REPLIES_FILE
from ..resources import cache_dir

# Only these are ours: PERANSSUMM_CACHE may name a folder that holds other files too.
_FILES = {
    "replies": [f"{REPLIES_FILE}{end}" for end in ("", "-wal", "-shm")]
    + [str(Path(REPLIES_FILE).with_suffix(".lock"))],
    "indexes": [f"{'[0-9a-f]' * 32}.{suffix}" for suffix in ("npz", "lock")],
}

command = typer.Typer(rich_markup_mode=None)


@command.callback(invoke_without_command=True)
def show(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        for part in _FILES:
            print(f"{cache_dir(part)}\t{_size(_own_files(part))}")


@command.command()
def clear() -> None:
    """Delete the cached replies and indexes, and no other file."""
    for part in _FILES:
        files = _own_files(part)
        size = _size(files)
        for file in files:
            file.unlink(missing_ok=True)
        typer.echo(f"Deleted {size} in {cache_dir(part)}.", err=True)


def _own_files(part: str) -> list[Path]:
    folder = cache_dir(part)
    return [path for pattern in _FILES[part] for path in folder.glob(pattern) if path.is_file()]


def _size(files: list[Path]) -> str:
    return decimal(sum(file.stat().st_size for file in files))
