"""A Hugging Face model in this process, with decoding constrained to the reply's schema."""

import threading
from functools import cached_property
from typing import Any

from ...dependencies import require
from ...models.hub import model_identity
from ...models.pretrained import pretrained
from ..messages import Prompt, PromptTooLong, Reply, Sampling, Usage
from ..settings import ChatSettings

_PLACEHOLDER = "\x00message\x00"


class InProcessBackend:
    concurrency = 1

    def __init__(self, settings: ChatSettings) -> None:
        self._settings, self._name = settings, str(settings.name)
        self.destination = f"Text stays on this machine: {self._name} runs in this process."
        purpose = f"Running {self._name} in this process (no server was named)"
        for module in ("torch", "transformers", "llguidance"):
            require(module, extra="models", purpose=purpose)
        from transformers import AutoConfig, AutoTokenizer

        self._config = self._pretrained(AutoConfig)
        self._tokenizer = self._pretrained(AutoTokenizer)
        self._lock = threading.RLock()
        own_limit = getattr(self._config.get_text_config(), "max_position_embeddings", None)
        self.context_length = min(own_limit or settings.context_length, settings.context_length)

    @cached_property
    def identity(self) -> str:
        return model_identity(self._name)

    def count_tokens(self, text: str) -> int:
        with self._lock:
            return len(chat_token_ids(self._tokenizer, text))

    def complete(self, prompt: Prompt, sampling: Sampling) -> Reply:
        import torch

        with self._lock, torch.random.fork_rng(), torch.inference_mode():
            token_ids = chat_token_ids(self._tokenizer, prompt)
            room = self.context_length - len(token_ids)
            if room <= 0:
                raise PromptTooLong(f"the prompt exceeds the context of {self._name}")
            inputs = torch.tensor([token_ids], device=self._model.device)
            warmth = {"temperature": sampling.temperature} if sampling.temperature else {}
            torch.manual_seed(sampling.seed)
            output = self._model.generate(
                inputs,
                attention_mask=torch.ones_like(inputs),
                max_new_tokens=min(sampling.max_tokens, room),
                do_sample=bool(warmth),
                eos_token_id=self._stop_tokens,
                pad_token_id=self._stop_tokens[0],
                logits_processor=[self._constraint(prompt.schema)] if prompt.schema else None,
                **warmth,
            )
            written = output[0, len(token_ids) :].tolist()
            text = self._tokenizer.decode(written, skip_special_tokens=True)
        usage = Usage(requests=1, prompt_tokens=len(token_ids), completion_tokens=len(written))
        return Reply(text, usage, cut_off=written[-1] not in self._stop_tokens)

    def _pretrained(self, kind: Any, **options: Any) -> Any:
        remedy = "check the name, or give --base-url if it runs on a server"
        return pretrained(kind, self._name, remedy, **options)

    @cached_property
    def _model(self) -> Any:
        import torch
        from transformers import AutoModelForCausalLM

        device = torch.accelerator.current_accelerator(check_available=True)
        model = self._pretrained(AutoModelForCausalLM, dtype="auto" if device else torch.float32)
        return model.to(device or "cpu").eval()

    @cached_property
    def _stop_tokens(self) -> list[int]:
        declared = self._model.generation_config.eos_token_id
        tokens = [self._tokenizer.eos_token_id]
        tokens += declared if isinstance(declared, list) else [declared]
        return [token for token in dict.fromkeys(tokens) if token is not None]

    @cached_property
    def _grammar_vocabulary(self) -> Any:
        from llguidance.hf import from_tokenizer

        size = max(self._config.get_text_config().vocab_size, len(self._tokenizer))
        return from_tokenizer(self._tokenizer, n_vocab=size, eos_token=self._stop_tokens[0])

    def _constraint(self, schema: dict[str, Any]) -> "_SchemaConstraint":
        from llguidance import LLMatcher

        # With free whitespace, a small model can write blanks until its tokens run out.
        layout = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        grammar = LLMatcher.grammar_from_json_schema(schema, overrides=layout)  # type: ignore[arg-type]
        return _SchemaConstraint(LLMatcher(self._grammar_vocabulary, grammar))


class _SchemaConstraint:
    """A logits processor that forbids every token that would break the schema."""

    def __init__(self, matcher: Any) -> None:
        self._matcher = matcher
        self._has_begun = False

    def __call__(self, token_ids: Any, scores: Any) -> Any:
        import torch

        if self._has_begun:
            self._matcher.consume_token(int(token_ids[0, -1]))
        self._has_begun = True
        allowed = torch.frombuffer(bytearray(self._matcher.compute_logit_bias()), dtype=torch.uint8)
        return scores.masked_fill(allowed[: scores.shape[1]].to(scores.device) == 0, -torch.inf)


def chat_token_ids(tokenizer: Any, message: str) -> list[int]:
    """One user turn. Control tokens spelled out in the message stay ordinary text."""
    own = {"split_special_tokens": True, "verbose": False}
    if not tokenizer.chat_template:
        return tokenizer.encode(f"{message}\n", **own)
    frame = tokenizer.apply_chat_template(
        [{"role": "user", "content": _PLACEHOLDER}],
        add_generation_prompt=True,
        tokenize=False,
        enable_thinking=False,
    )
    before, after = frame.split(_PLACEHOLDER)
    return [
        *tokenizer.encode(before, add_special_tokens=False),
        *tokenizer.encode(str(message), add_special_tokens=False, **own),
        *tokenizer.encode(after, add_special_tokens=False),
    ]
