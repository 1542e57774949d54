"""A chat model that gives a usable reply or an error, and remembers its replies."""

import hashlib
import json
import os
import threading
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import SetupError
from .cache import ReplyCache
from .exchange import Backend, Prompt, PromptTooLong, Reply, Sampling, UnusableReply
from .settings import ChatSettings
from .trained import TrainedPrompts, trained_prompts
from .usage import Usage

_ATTEMPTS = 4
_ATTEMPTS_CUT_OFF = 3
_TEMPERATURE_STEP = 0.25


class Chat:
    """Nothing is loaded or contacted until the first question."""

    def __init__(self, settings: ChatSettings, backend: Backend | None = None) -> None:
        self.settings = settings
        self.usage = Usage()
        self._given_backend = self._backend = backend
        self._lock = threading.Lock()
        self._slots = threading.BoundedSemaphore(settings.concurrency)
        folder = Path(settings.cache) if isinstance(settings.cache, str) else None
        self._cache = ReplyCache(folder) if settings.cache else None

    def __reduce__(self) -> tuple[Callable[..., "Chat"], tuple[Any, ...]]:
        return type(self), (self.settings, self._given_backend)

    @property
    def backend(self) -> Backend:
        with self._lock:
            if self._backend is None:
                self._backend = _choose_backend(self.settings)
            return self._backend

    @property
    def workers(self) -> int:
        """More than can be in flight, so that the next prompts are ready when a slot frees."""
        concurrency = self.backend.concurrency
        return 1 if concurrency == 1 else 2 * concurrency

    @cached_property
    def trained_prompts(self) -> TrainedPrompts | None:
        return trained_prompts(self.settings.name)

    @property
    def identity(self) -> str:
        """All that determines a reply, apart from the prompt."""
        settings = self.settings
        parts = [self.backend.identity, settings.json_mode, settings.extra_body]
        return json.dumps([*parts, float(settings.temperature)], sort_keys=True)

    def ask(self, prompt: Prompt, *, sample: int = 0, temperature: float | None = None) -> Any:
        """The parsed reply. Another `sample` at a temperature above 0 draws another one."""
        return prompt.parse(self.reply(prompt, sample=sample, temperature=temperature))

    def reply(self, prompt: Prompt, *, sample: int = 0, temperature: float | None = None) -> str:
        """The text of a reply that `prompt.parse` accepts."""
        asked = [self.identity, prompt, prompt.schema, prompt.max_tokens, sample, temperature]
        key = hashlib.sha256(json.dumps(asked).encode()).hexdigest()
        if self._cache and (text := self._cache.get(key)) is not None:
            self._count(Usage(cached_replies=1))
            return text
        # A slot is held through waits, which slows a rate-limited run down, and until the reply
        # is stored, so that a kill loses only what was in flight.
        with self._slots:
            text = self._first_usable_reply(
                prompt, sample, self.settings.temperature if temperature is None else temperature
            )
            if self._cache:
                self._cache.put(key, text)
        return text

    def _first_usable_reply(self, prompt: Prompt, sample: int, temperature: float) -> str:
        max_tokens, cut_off = prompt.max_tokens, 0
        for attempt in range(_ATTEMPTS):
            # At temperature 0 a second try would only repeat the first.
            warmed = max(temperature, attempt * _TEMPERATURE_STEP)
            sampling = Sampling(max_tokens, warmed, seed=sample * _ATTEMPTS + attempt)
            reply = self.backend.complete(prompt, sampling)
            self._count(reply.usage)
            try:
                return _checked(reply, prompt)
            except UnusableReply as error:
                problem = error
            if reply.cut_off:
                cut_off += 1
                if cut_off == _ATTEMPTS_CUT_OFF:
                    break
                room = self.backend.context_length - self.backend.count_tokens(prompt)
                max_tokens = max(max_tokens, min(3 * max_tokens, room, 8192))
        raise UnusableReply(f"{problem} ({attempt + 1} tries)")

    def _count(self, usage: Usage) -> None:
        with self._lock:
            self.usage += usage


def _checked(reply: Reply, prompt: Prompt) -> str:
    if reply.prompt_was_shortened:
        raise PromptTooLong("the server silently shortened the prompt; raise its context length")
    if reply.refusal is not None:
        raise UnusableReply(f"the model refused: {reply.refusal}")
    if reply.cut_off:
        raise UnusableReply("the reply was cut off at the token limit")
    if not reply.text.strip():
        raise UnusableReply("the reply is empty")
    prompt.parse(reply.text)
    return reply.text


def is_model_folder(name: str | None) -> bool:
    return bool(name) and os.path.isfile(f"{name}/config.json")  # noqa: PTH113


def _choose_backend(settings: ChatSettings) -> Backend:
    base_url = settings.base_url
    if not base_url and not is_model_folder(settings.name):
        base_url = os.environ.get("OPENAI_BASE_URL")
    if not settings.name:
        raise SetupError(
            "No language model is named; give --model (config: llm.name)"
            + ("." if base_url else ", and --base-url (llm.base_url) if it runs on a server.")
        )
    if base_url:
        from .server import ServerBackend

        return ServerBackend(settings, base_url)
    from .in_process import InProcessBackend

    return InProcessBackend(settings)
