"""Request bodies, in the dialect that a server turns out to speak."""

import re
from dataclasses import dataclass, replace
from typing import Any

from .exchange import Prompt, Sampling
from .settings import JSON_MODES, ChatSettings

# Reasoning models spend tokens of the same allowance before the reply begins.
_REASONING_ALLOWANCE = 8192


@dataclass(frozen=True)
class Dialect:
    json_mode: str
    may_change_json_mode: bool
    takes_max_tokens: bool = True
    takes_temperature: bool = True
    takes_seed: bool = True
    takes_prefill_flags: bool = True

    @classmethod
    def first(cls, settings: ChatSettings) -> "Dialect":
        auto = settings.json_mode == "auto"
        return cls(JSON_MODES[0] if auto else settings.json_mode, may_change_json_mode=auto)

    def body(self, prompt: Prompt, sampling: Sampling) -> dict[str, Any]:
        # One message, because a server that runs out of context may drop whole ones unseen.
        body: dict[str, Any] = {"messages": [{"role": "user", "content": str(prompt)}]}
        if self.takes_max_tokens:
            body["max_tokens"] = sampling.max_tokens
        else:
            body["max_completion_tokens"] = sampling.max_tokens + _REASONING_ALLOWANCE
        if self.takes_temperature:
            body["temperature"] = sampling.temperature
        if self.takes_seed and sampling.temperature:
            body["seed"] = sampling.seed
        if prompt.schema is None:
            return body
        if self.json_mode == "json_schema":
            schema = {"name": "reply", "strict": True, "schema": prompt.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif self.json_mode == "json_object":
            body["response_format"] = {"type": "json_object"}
        elif self.takes_prefill_flags:  # DashScope's flag, then vLLM's two
            body["messages"].append({"role": "assistant", "content": "{", "partial": True})
            body |= {"continue_final_message": True, "add_generation_prompt": False}
        else:
            body["messages"].append({"role": "assistant", "content": "{"})
        return body

    def whole_reply(self, prompt: Prompt, text: str) -> str:
        """Some servers repeat the prefilled brace, and some go on after it."""
        prefilled = prompt.schema is not None and self.json_mode == "prefill"
        return "{" + text if prefilled and text.lstrip().startswith(('"', "}")) else text

    def after_rejection(self, body: dict[str, Any], complaint: str) -> "Dialect | None":
        """The dialect to try next, or None if the complaint is about something else."""

        def objects_to(parameter: str, wording: str) -> bool:
            return parameter in body and bool(re.search(wording, complaint, re.IGNORECASE))

        if objects_to("max_tokens", "max_completion_tokens|unsupported.{0,30}max_tokens"):
            return replace(self, takes_max_tokens=False)
        if objects_to("temperature", "temperature"):
            return replace(self, takes_temperature=False)
        if objects_to("seed", r"\bseed\b"):
            return replace(self, takes_seed=False)
        if objects_to("continue_final_message", "continue_final|add_generation|partial|extra"):
            return replace(self, takes_prefill_flags=False)
        if self.may_change_json_mode and objects_to(
            "response_format", "format|json|schema|grammar|structured"
        ):
            return replace(self, json_mode=JSON_MODES[JSON_MODES.index(self.json_mode) + 1])
        return None
