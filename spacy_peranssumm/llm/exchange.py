"""What passes between a task and a model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from ..errors import ThreadError
from .usage import Usage


class UnusableReply(ThreadError):
    """The reply is cut off, refused or not in the form asked for. Asking again may help."""


class PromptTooLong(ThreadError):
    """The model refused the prompt for its length, or read only a part of it."""


class Prompt(str):
    """A prompt's text, with the form its reply must have.

    It is a string so that any spacy-llm model takes it.
    """

    schema: dict[str, Any] | None
    max_tokens: int
    parse: Callable[[str], Any]

    def __new__(
        cls,
        text: str,
        *,
        schema: dict[str, Any] | None = None,
        max_tokens: int = 1024,
        parse: Callable[[str], Any] = str,
    ) -> "Prompt":
        prompt = super().__new__(cls, text)
        prompt.schema, prompt.max_tokens, prompt.parse = schema, max_tokens, parse
        return prompt


@dataclass(frozen=True)
class Sampling:
    max_tokens: int
    temperature: float
    seed: int


@dataclass(frozen=True)
class Reply:
    text: str
    usage: Usage
    cut_off: bool = False
    refusal: str | None = None
    prompt_was_shortened: bool = False


class Backend(Protocol):
    """One way of running a model."""

    @property
    def identity(self) -> str: ...

    @property
    def concurrency(self) -> int: ...

    @property
    def context_length(self) -> int: ...

    def count_tokens(self, text: str) -> int: ...

    def complete(self, prompt: Prompt, sampling: Sampling) -> Reply: ...
