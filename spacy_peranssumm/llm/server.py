"""A model behind an OpenAI-compatible server."""

import re
from dataclasses import replace
from typing import Any

from ..errors import SetupError
from .dialect import Dialect
from .exchange import Prompt, PromptTooLong, Reply, Sampling
from .settings import ChatSettings
from .transport import OVERFLOW, Rejected, Transport
from .usage import Usage, estimate_tokens

_STATED_LIMIT = re.compile(r"(?:context (?:length|size|window)|n_ctx)\D{0,12}(\d{3,})")
# No model has a smaller context, so a smaller count is a proxy's placeholder.
_SMALLEST_CONTEXT = 256


class ServerBackend:
    """Lowers `context_length` when the server shows that its own is smaller."""

    def __init__(self, settings: ChatSettings, base_url: str) -> None:
        self._settings = settings
        self._transport = Transport(settings, base_url)
        self._dialect = Dialect.first(settings)
        self._ollama_context: int | None = None
        self.identity = f"{self._transport.base_url} {settings.name}"
        self.concurrency = settings.concurrency
        self.context_length = settings.context_length

    def count_tokens(self, text: str) -> int:
        return estimate_tokens(text)

    def complete(self, prompt: Prompt, sampling: Sampling) -> Reply:
        reply, is_ollama = self._send(prompt, sampling)
        read = reply.usage.prompt_tokens
        if is_ollama and (limit := self._ask_ollama_for_context()):
            self._lower_context(limit)
            # A full context means that the prompt was cut, or was shifted out while writing.
            if read + reply.usage.completion_tokens >= limit:
                return replace(reply, prompt_was_shortened=True)
        if read < _SMALLEST_CONTEXT:
            return reply
        shortened = read < 0.9 * len(prompt.split())  # every word takes at least one token
        if not shortened and (read.bit_count() == 1 or (read + 1).bit_count() == 1):
            # A power of two looks like a context size. If it is, a longer prompt counts the same.
            probe, _ = self._send(Prompt(prompt + " ok" * 20), replace(sampling, max_tokens=16))
            shortened = probe.usage.prompt_tokens <= read
            reply = replace(reply, usage=reply.usage + probe.usage)
        if shortened:
            self._lower_context(read)
        return replace(reply, prompt_was_shortened=shortened)

    def _send(self, prompt: Prompt, sampling: Sampling) -> tuple[Reply, bool]:
        while True:
            dialect = self._dialect
            body = dialect.body(prompt, sampling)
            try:
                data = self._transport.post(
                    {"model": self._settings.name, **body, **self._settings.extra_body}
                )
            except Rejected as rejection:
                self._adapt(dialect, body, rejection)
            else:
                reply = self._read(data, prompt)
                reply = replace(reply, text=dialect.whole_reply(prompt, reply.text))
                return reply, data.get("system_fingerprint") == "fp_ollama"

    def _adapt(self, dialect: Dialect, body: dict[str, Any], rejection: Rejected) -> None:
        if rejection.status == 413 or OVERFLOW.search(rejection.detail):
            if stated := _STATED_LIMIT.search(rejection.detail):
                self._lower_context(int(stated[1]))
            raise PromptTooLong(str(rejection)) from None
        following = dialect.after_rejection(body, rejection.detail)
        if following is None:
            if "response_format" in body and "response_format" in rejection.detail:
                raise SetupError(f"{rejection}; set json_mode to auto.") from None
            raise rejection
        if self._dialect == dialect:
            self._dialect = following

    def _read(self, data: dict[str, Any], prompt: Prompt) -> Reply:
        choice = data["choices"][0]
        content, refusal = choice["message"].get("content"), choice["message"].get("refusal")
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content if isinstance(part, dict))
        text = content if isinstance(content, str) else ""
        if choice.get("finish_reason") == "content_filter":
            refusal = refusal or "its content filter stopped the reply"
        counted = data.get("usage") or {}
        usage = Usage(
            requests=1,
            prompt_tokens=counted.get("prompt_tokens") or estimate_tokens(prompt),
            completion_tokens=counted.get("completion_tokens") or estimate_tokens(text),
        )
        return Reply(
            text,
            usage,
            cut_off=choice.get("finish_reason") == "length",
            refusal=self._transport.safe(refusal) if refusal else None,
        )

    def _lower_context(self, limit: int) -> None:
        self.context_length = min(self.context_length, limit)

    def _ask_ollama_for_context(self) -> int:
        """0 if it will not say."""
        if self._ollama_context is None:
            page = self._transport.get(self._transport.base_url.removesuffix("/v1") + "/api/ps")
            loaded = page.get("models") if isinstance(page, dict) else None
            names = (self._settings.name, f"{self._settings.name}:latest")
            sizes = (m.get("context_length") for m in loaded or () if m.get("name") in names)
            self._ollama_context = next(sizes, None) or 0
        return self._ollama_context
