"""The client for an OpenAI-compatible server."""

import os
import re
import weakref
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from ..errors import SetupError

if TYPE_CHECKING:
    import openai

_HOST = re.compile(r"[\w.:-]+")
_THIS_MACHINE = re.compile(r"(.+\.)?localhost|127(\.\d+){3}|::1|0\.0\.0\.0")


def open_client(base_url: str, key: str, *, timeout: float, retries: int) -> "openai.OpenAI":
    """Text meant for this machine never goes through the proxy that HTTP_PROXY names."""
    import openai

    is_local = _THIS_MACHINE.fullmatch(urlsplit(base_url).hostname or "")
    http_client = openai.DefaultHttpxClient(trust_env=not is_local)
    client = openai.OpenAI(
        base_url=base_url,
        api_key=key or "no-key",
        max_retries=retries,
        timeout=openai.Timeout(timeout, connect=10.0),
        http_client=http_client,
    )
    weakref.finalize(client, http_client.close)
    return client


def check_url(url: str) -> None:
    """The URL is never echoed here, since what is wrong with it may be a secret."""
    try:
        parts = urlsplit(url)
        usable = (
            parts.scheme in ("http", "https")
            and _HOST.fullmatch(parts.hostname or "")
            and parts.port != 0
        )
    except ValueError:
        usable = False
    if not usable or any(map(str.isspace, url)):
        raise SetupError("The base URL must look like http://localhost:11434/v1.")
    if parts.username or parts.password or parts.query:
        raise SetupError(
            "The base URL must hold no password or query; put the key in OPENAI_API_KEY."
        )


def read_key(variable: str | None) -> str:
    """Empty if there is none. A character that no header takes would be echoed in the error."""
    key = os.environ.get(variable or "", "").strip()
    if not (key.isascii() and key.isprintable()):
        raise SetupError(f"{variable} holds a stray character; set it again.")
    return key


def check_key_variable(variable: str | None) -> None:
    if variable is not None and not variable.isidentifier():
        raise SetupError("api_key_env takes the name of an environment variable, not a key.")
