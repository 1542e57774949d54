"""The guidelines file: one guideline a line, under an optional [LABEL] heading."""

import re
from pathlib import Path

from ..errors import InputError


def read_guidelines(path: str | Path) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not saved as UTF-8"
        raise InputError(f"{path}: the guidelines cannot be read ({cause}).") from error


def guidelines_for(text: str, label: str | None = None) -> list[str]:
    """Those above the first heading, and those under `label`'s. A line with # is a comment."""
    chosen, applies = [], True
    for line in map(str.strip, text.splitlines()):
        if heading := re.fullmatch(r"\[(.+)\]", line):
            applies = label is not None and heading[1].strip().casefold() == label.casefold()
        elif applies and line and not line.startswith("#"):
            chosen.append(re.sub(r"^([-*•]|\d+[.)])\s+", "", line))
    return chosen
