"""Embeddings from an OpenAI-compatible server."""

import os
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import PerAnsSummError, SetupError, ThreadError
from ..models.endpoints import check_key_variable, check_url, open_client, read_key
from .standalone import model_identity

if TYPE_CHECKING:
    import openai

# A server that could not be reached for this many requests in a row is gone for good.
_MAX_UNREACHABLE = 5


@dataclass
class EndpointEmbedder:
    """`api_key_env` names the variable that holds the key; None sends no key."""

    model: str
    base_url: str | None = None
    api_key_env: str | None = "OPENAI_API_KEY"
    query_prompt: str = ""
    passage_prompt: str = ""
    batch_size: int = 32
    timeout: float = 300.0
    max_retries: int = 5
    _attempts_left: int = field(default=1, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        # Refused before a config that holds a secret can be saved.
        check_key_variable(self.api_key_env)
        if self.base_url:
            check_url(self.base_url)

    @property
    def identity(self) -> str:
        # No URL: vectors made offline must serve wherever the same model is served.
        return model_identity(self.model, self.passage_prompt)

    def embed(self, texts: Sequence[str], *, query: bool) -> np.ndarray:
        prompt = self.query_prompt if query else self.passage_prompt
        prompted = [prompt + text for text in texts]
        starts = range(0, len(prompted), self.batch_size)
        return np.concatenate([self._request(prompted[i : i + self.batch_size]) for i in starts])

    @cached_property
    def _client(self) -> "openai.OpenAI":
        url = self.base_url or os.environ.get("OPENAI_BASE_URL")
        if not url:
            raise SetupError(
                f"The embedder {self.model} has no server; "
                "set its base_url or OPENAI_BASE_URL to the one that may see your text."
            )
        check_url(url)
        key = read_key(self.api_key_env)
        return open_client(url, key, timeout=self.timeout, retries=self.max_retries)

    def _request(self, texts: list[str]) -> np.ndarray:
        import openai

        try:
            reply = self._client.embeddings.with_raw_response.create(
                model=self.model, input=texts, encoding_format="float"
            )
        except openai.APIStatusError as error:
            raise self._refusal(error) from None  # The server's own words may quote the key.
        except openai.APITimeoutError:
            raise ThreadError(f"{self._place}: no reply in {self.timeout:g} s.") from None
        except openai.APIConnectionError:
            self._attempts_left -= 1
            kind = ThreadError if self._attempts_left > 0 else SetupError
            raise kind(
                f"{self._place}: cannot reach the server; start it or correct the base_url."
            ) from None
        try:
            vectors = _unit_vectors(reply.http_response.json(), len(texts))
        except (ValueError, LookupError, TypeError, AttributeError):
            kind = ThreadError if self._attempts_left > 1 else SetupError
            raise kind(
                f"{self._place}: the reply does not hold one vector for each text; "
                "check the base_url and the model."
            ) from None
        self._attempts_left = _MAX_UNREACHABLE
        return vectors

    def _refusal(self, error: "openai.APIStatusError") -> PerAnsSummError:
        status = error.status_code
        if status in (401, 403):
            variable = self.api_key_env or "a variable named by api_key_env"
            return SetupError(f"{self._place}: the key was refused; put a valid one in {variable}.")
        said = error.body.get("message") if isinstance(error.body, dict) else error.body
        detail = textwrap.shorten(str(said).replace(self._client.api_key, "[key]"), 200)
        cause = f"{self._place}: HTTP {status}, {detail!r}"
        if status in (404, 405, 501) or error.code == "model_not_found":
            return SetupError(f"{cause}; check the model's name and the base_url.")
        if status == 402 or error.code == "insufficient_quota":
            return SetupError(f"{cause}; add credit to the account.")
        return ThreadError(f"{cause}.")

    @property
    def _place(self) -> str:
        return f"The embedder {self.model} at {self._client.base_url}"

    def __getstate__(self) -> dict[str, Any]:
        return vars(replace(self))


def _unit_vectors(reply: Any, count: int) -> np.ndarray:
    items = sorted(reply["data"], key=lambda item: item.get("index", 0))
    vectors = np.array([item["embedding"] for item in items], dtype=np.float32)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if len(vectors) != count or not (np.isfinite(lengths).all() and lengths.all()):
        raise ValueError("missing or unusable vectors")
    return vectors / lengths
