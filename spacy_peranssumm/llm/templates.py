"""Jinja prompts, and the guidelines that they take.

Users' text enters as values only, and cannot close the tag around it.
"""

import json
import re
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from ..errors import InputError, SetupError, check_release

_SHIPPED = Path(__file__).with_name("prompts")
# Anything shaped like one of our tags or a chat model's control token.
_TAG_OPENING = re.compile(r"<(?=[|｜]|/?[A-Za-z][^<>\n]{0,40}>)|\[(?=/?INST\])")

_environment = SandboxedEnvironment(
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: _TAG_OPENING.sub(r"\g<0> ", str(value)),
)

PROMPTS_FILE = "peranssumm_prompts.json"
_VERSION = 1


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


@dataclass(frozen=True)
class TrainedPrompts:
    """Jinja sources, each sent as one user turn with no examples. The reply is plain text.

    `perspective` takes the values of a summary prompt, `document` takes `text` and `guidelines`,
    and `max_tokens` is the allowance for a reply.
    """

    perspective: str | None
    document: str | None
    max_tokens: int

    def save(self, folder: Path) -> None:
        stored = json.dumps({"version": _VERSION, **asdict(self)}, indent=2, ensure_ascii=False)
        (folder / PROMPTS_FILE).write_text(f"{stored}\n", encoding="utf-8")


def trained_prompts(model_name: str | None) -> TrainedPrompts | None:
    """Those of a folder made by `peranssumm finetune`; None for any other model."""
    if not model_name:
        return None
    path = Path(model_name, PROMPTS_FILE)
    if not path.is_file():
        return None
    try:
        stored = json.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError:
        stored = None
    match stored:
        case {"version": int(version)} if version > _VERSION:
            check_release(path, version, _VERSION)
        case {
            "perspective": str() | None as perspective,
            "document": str() | None as document,
            "max_tokens": int(max_tokens),
        } if max_tokens > 0:
            return TrainedPrompts(perspective, document, max_tokens)
    raise SetupError(f"{path}: the file is damaged; restore it, or fine-tune again.")


def read_guidelines(path: str | Path) -> str:
    """The file has one guideline a line, under an optional [LABEL] heading."""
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
