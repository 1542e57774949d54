import shutil

import typer

from ...resources import cache_dir

_PARTS = ("replies", "indexes")

command = typer.Typer(rich_markup_mode=None)


@command.callback(invoke_without_command=True)
def show(context: typer.Context) -> None:
    """Show where LLM replies and example indexes are kept, and their size."""
    if context.invoked_subcommand is None:
        for part in _PARTS:
            print(f"{cache_dir(part)}\t{_size(part)}")


@command.command()
def clear() -> None:
    """Delete the cached replies and indexes."""
    # Only our own folders: PERANSSUMM_CACHE may name one that holds other files too.
    for part in _PARTS:
        folder, size = cache_dir(part), _size(part)
        shutil.rmtree(folder)
        typer.echo(f"Deleted {size} in {folder}.", err=True)


def _size(part: str) -> str:
    from rich.filesize import decimal

    return decimal(
        sum(path.stat().st_size for path in cache_dir(part).rglob("*") if path.is_file())
    )
