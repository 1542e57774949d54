"""What a chat model is configured with."""

import json
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from ..errors import SetupError

JSON_MODES = ("json_schema", "json_object", "prefill")


@dataclass(frozen=True)
class ChatSettings:
    name: str | None = None
    base_url: str | None = None
    api_key_env: str = "OPENAI_API_KEY"
    concurrency: int = 8
    context_length: int = 16_384
    json_mode: str = "auto"
    temperature: float = 0.0
    timeout: float = 600.0
    retries: int = 8
    patience: float = 180.0
    cache: bool | str = True
    extra_body: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_options(cls, options: dict[str, Any]) -> "ChatSettings":
        """`extra_body` comes as JSON text, since a config override cannot add a section."""
        try:
            extra_body = dict(json.loads(options.get("extra_body", "{}")))
        except (TypeError, ValueError) as error:
            raise SetupError("extra_body must be the text of a JSON object.") from error
        converted: dict[str, Any] = {**options, "extra_body": extra_body}
        return cls(**converted)

    def __post_init__(self) -> None:
        if self.json_mode not in ("auto", *JSON_MODES):
            raise SetupError(f"json_mode must be auto or one of {', '.join(JSON_MODES)}.")
        if min(self.concurrency, self.context_length, self.timeout) <= 0 or self.retries < 0:
            raise SetupError("concurrency, context_length, timeout and retries must be positive.")
        if not self.api_key_env.isidentifier():
            raise SetupError("api_key_env takes the name of an environment variable, not a key.")
        if self.base_url:
            check_url(self.base_url)


def check_url(url: str) -> None:
    """The URL is never echoed here, since what is wrong with it may be a secret."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise SetupError("The base URL must look like http://localhost:11434/v1.")
    if parts.username or parts.password or parts.query:
        raise SetupError(
            "The base URL must hold no password or query; put the key in OPENAI_API_KEY."
        )
