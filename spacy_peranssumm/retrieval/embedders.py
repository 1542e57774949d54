"""Embedders. Each loads its model on first use, and can be pickled."""

import os
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

import numpy as np

from ..dependencies import require
from ..errors import SetupError, ThreadError
from ..models.api_keys import check_key_variable
from ..models.endpoints import Endpoint, check_url, destination
from ..models.hub import ENCODER_MODEL, model_source
from ..models.onnx_encoder import OnnxEncoder
from ..models.server_errors import Rejected, ServerError, ServerFailed
from .standalone import DEFAULT_MODEL, Encoder, model_identity

__all__ = ["Embedder", "EndpointEmbedder", "OnnxEmbedder", "SentenceTransformerEmbedder"]

_LOADING = threading.Lock()

_OPENING = threading.Lock()


@runtime_checkable
class Embedder(Protocol):
    @property
    def identity(self) -> str:
        """Equal for embedders that can share an index."""

    @property
    def query_prompt(self) -> str:
        """Goes before each query. It changes the neighbours, but not the index."""

    def embed(self, texts: Sequence[str], *, query: bool) -> np.ndarray:
        """One float32 unit vector for each text."""


@dataclass(frozen=True)
class OnnxEmbedder:
    """A mean-pooled ONNX model on the CPU. It needs no PyTorch."""

    model: str = ENCODER_MODEL
    filename: str = "onnx/model_quantized.onnx"
    query_prompt: str = ""
    passage_prompt: str = ""

    @property
    def identity(self) -> str:
        return model_identity(f"{self.model}/{self.filename}", self.passage_prompt)

    def embed(self, texts: Sequence[str], *, query: bool) -> np.ndarray:
        prompt = self.query_prompt if query else self.passage_prompt
        return OnnxEncoder(self.model, self.filename).encode([prompt + text for text in texts])


@dataclass(frozen=True)
class SentenceTransformerEmbedder:
    """Any sentence-transformers model, on a GPU when there is one."""

    model: str = DEFAULT_MODEL
    query_prompt: str = ""
    passage_prompt: str = ""
    device: str | None = None
    batch_size: int = 16
    trust_remote_code: bool = False

    @property
    def identity(self) -> str:
        return model_identity(self.model, self.passage_prompt)

    @cached_property
    def _encoder(self) -> Encoder:
        require("sentence_transformers", extra="models", purpose=f"The embedder {self.model}")
        source, revision = model_source(self.model)
        return Encoder(
            source,
            revision=revision,
            device=self.device,
            batch_size=self.batch_size,
            trust_remote_code=self.trust_remote_code,
        )

    def embed(self, texts: Sequence[str], *, query: bool, progress: bool = False) -> np.ndarray:
        prompt = self.query_prompt if query else self.passage_prompt
        try:
            with _LOADING:
                encoder = self._encoder
            return encoder.encode(texts, prompt, progress)
        except ValueError as error:
            raise SetupError(str(error)) from error

    def __getstate__(self) -> dict[str, Any]:
        return vars(replace(self))


@dataclass
class EndpointEmbedder:
    """An embedding model on a server.

    Args:
        model: Its name there.
        base_url: The server. By default, OPENAI_BASE_URL.
        api_key_env: The variable that holds the key. Without it, only OpenAI, OpenRouter and
            OPENAI_BASE_URL get a key, each from its usual variable.
        query_prompt: Put before each query.
        passage_prompt: Put before each text of the bank.
        batch_size: The most texts in a request. Lowered if the server takes fewer.
        timeout: Seconds for one request.
        max_retries: Further tries after a fault.
    """

    model: str
    base_url: str | None = None
    api_key_env: str | None = None
    query_prompt: str = ""
    passage_prompt: str = ""
    batch_size: int = 32
    timeout: float = 300.0
    max_retries: int = 5

    def __post_init__(self) -> None:
        # Refused before a config that holds a secret can be saved.
        check_key_variable(self.api_key_env)
        if self.base_url:
            check_url(self.base_url)
        self._texts_a_request = self.batch_size

    @property
    def identity(self) -> str:
        # No URL: vectors made offline must serve wherever the same model is served.
        return model_identity(self.model, self.passage_prompt)

    def embed(self, texts: Sequence[str], *, query: bool) -> np.ndarray:
        prompt = self.query_prompt if query else self.passage_prompt
        vectors: list[np.ndarray] = []
        while some := texts[len(vectors) : len(vectors) + self._texts_a_request]:
            try:
                vectors += list(self._request([prompt + text for text in some]))
            except ThreadError as error:
                if not isinstance(error, Rejected) or len(some) == 1:
                    raise ThreadError(f"the embedder {self.model} failed: {error}") from None
                self._texts_a_request = len(some) // 2
        return np.stack(vectors)

    @cached_property
    def _endpoint(self) -> Endpoint:
        url = self.base_url or os.environ.get("OPENAI_BASE_URL")
        if not url:
            raise SetupError(
                f"The embedder {self.model} has no server; "
                "set its base_url or OPENAI_BASE_URL to the one that may see your text."
            )
        endpoint = Endpoint(
            url,
            self.model,
            api_key_env=self.api_key_env,
            timeout=self.timeout,
            retries=self.max_retries,
            section="embedder",
        )
        print(destination(f"the embedder {self.model}", endpoint.base_url), file=sys.stderr)
        return endpoint

    def _request(self, texts: list[str]) -> np.ndarray:
        with _OPENING:
            endpoint = self._endpoint

        def read(answer: Any) -> np.ndarray:
            if isinstance(answer, dict) and answer.get("error"):
                raise ServerFailed(ServerError.from_body(answer, key=endpoint.key))
            try:
                return _unit_vectors(answer, len(texts))
            except (ValueError, LookupError, TypeError, AttributeError):
                raise ServerFailed(ServerError("a body without one vector for each text")) from None

        body = {"model": self.model, "input": texts, "encoding_format": "float"}
        return endpoint.post("/embeddings", body, read)

    def __getstate__(self) -> dict[str, Any]:
        return vars(replace(self))


def _unit_vectors(answer: Any, count: int) -> np.ndarray:
    items = sorted(answer["data"], key=lambda item: item.get("index", 0))
    vectors = np.array([item["embedding"] for item in items], dtype=np.float32)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if len(vectors) != count or not (np.isfinite(lengths).all() and lengths.all()):
        raise ValueError("missing or unusable vectors")
    return vectors / lengths
