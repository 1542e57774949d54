"""Jinja prompts. Users' text enters as values only, and cannot close the tag around it."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from ..errors import SetupError

_SHIPPED = Path(__file__).with_name("prompts")
# Anything shaped like one of our tags or a chat model's control token.
_TAG_OPENING = re.compile(r"<(?=[|｜]|/?[A-Za-z][^<>\n]{0,40}>)|\[(?=/?INST\])")

_environment = SandboxedEnvironment(
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: _TAG_OPENING.sub(r"\g<0> ", str(value)),
)


def read_template(name_or_path: str) -> str:
    """The source of a shipped template, by name, or of the user's own file."""
    shipped = _SHIPPED / f"{name_or_path}.jinja"
    path = shipped if shipped.is_file() else Path(name_or_path)
    if not path.is_file():
        names = ", ".join(sorted(file.stem for file in _SHIPPED.glob("*.jinja")))
        raise SetupError(f"{name_or_path}: no such template; give a file or one of {names}.")
    return path.read_text(encoding="utf-8-sig")


def render(source: str, **values: Any) -> str:
    try:
        return _compiled(source).render(values)
    except TemplateError as error:
        raise SetupError(
            f"The prompt template is broken ({error}); it may use {', '.join(values)}."
        ) from error


@lru_cache(maxsize=32)
def _compiled(source: str) -> Template:
    return _environment.from_string(source)
