"""The client for an OpenAI-compatible server."""

import re
import weakref
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    import openai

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
