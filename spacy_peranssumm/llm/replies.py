"""Reading the JSON object out of a reply."""

import json
import re
from typing import Any

from .exchange import UnusableReply

_REASONING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)


def without_reasoning(reply: str) -> str:
    return _REASONING.sub("", reply).strip()


def json_object(reply: str) -> dict[str, Any]:
    """Allows a code fence or a remark around the object, but never repairs a broken one."""
    reply = without_reasoning(reply)
    decoder = json.JSONDecoder(object_pairs_hook=_join_repeated_keys, strict=False)
    try:
        start = reply.index("{")
        found, end = decoder.raw_decode(reply, start)
        json.dumps(found, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        raise UnusableReply("the reply is not valid JSON") from error
    if "{" in reply[end:]:
        raise UnusableReply("the reply holds more than one JSON object")
    return found


def object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    """In the shape that OpenAI's strict mode demands."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _join_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    joined: dict[str, Any] = {}
    for key, value in pairs:
        both_lists = isinstance(value, list) and isinstance(joined.get(key), list)
        joined[key] = joined[key] + value if both_lists else value
    return joined
