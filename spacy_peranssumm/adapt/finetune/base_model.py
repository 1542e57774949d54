"""The model to tune: its tokenizer and shape first, its weights when they are needed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from peft import LoraConfig, get_peft_model, set_peft_model_state_dict
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from ...errors import SetupError
from ...llm.backends.huggingface import chat_token_ids
from ...llm.templates import render
from ...models.hub import model_identity
from ...models.pretrained import first_sentence, pretrained
from ..documents import Document
from .recipe import AdapterSettings

Weights = Mapping[str, torch.Tensor]
Adapter = tuple[AdapterSettings, Weights]

_NO_STATED_CONTEXT = 10**9
_REPLY = "\x00reply\x00"


@dataclass(frozen=True)
class Encoded:
    """`reply_ids` are the summary's tokens and the one that ends the turn."""

    example: Document
    prompt: str
    prompt_ids: list[int]
    reply_ids: list[int]

    @property
    def tokens(self) -> int:
        return len(self.prompt_ids) + len(self.reply_ids)


class BaseModel:
    def __init__(self, name: str) -> None:
        self.name = name
        self._config = pretrained(AutoConfig, name)
        self.tokenizer = pretrained(AutoTokenizer, name)
        if self._config.is_encoder_decoder or self.tokenizer.eos_token is None:
            raise SetupError(f"{name} is not a causal language model; name a chat model.")
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self._end_of_turn = _end_of_turn(self.tokenizer)
        self.identity = model_identity(name)
        self.shape = self._config.get_text_config()
        self.context: int = getattr(self.shape, "max_position_embeddings", _NO_STATED_CONTEXT)

    def encode(self, examples: Sequence[Document], template: str) -> list[Encoded]:
        """The tokens that the model sees for each example."""
        encoded = []
        for example in examples:
            prompt = _prompt(template, example)
            summary_ids = self.tokenizer.encode(
                example.summary, add_special_tokens=False, split_special_tokens=True, verbose=False
            )
            prompt_ids = chat_token_ids(self.tokenizer, prompt)
            encoded.append(Encoded(example, prompt, prompt_ids, [*summary_ids, self._end_of_turn]))
        return encoded

    def parameter_counts(self, settings: AdapterSettings) -> tuple[int, int]:
        """The model's and an adapter's. Nothing is downloaded or allocated."""
        try:
            with torch.device("meta"):
                outline = AutoModelForCausalLM.from_config(self._config, trust_remote_code=False)
                own = outline.num_parameters()
                return own, with_adapter(outline, settings).get_nb_trainable_parameters()[0]
        except ValueError as error:
            raise SetupError(
                f"{self.name} cannot take an adapter on {settings.modules} "
                f"({first_sentence(error)}); set the stage's modules, or name another model."
            ) from error

    def load(self, device: torch.device, dtype: torch.dtype, adapters: Sequence[Adapter]) -> Any:
        """Fresh weights with the adapters merged in, since a trainer patches what it is given."""
        model = pretrained(AutoModelForCausalLM, self.name, dtype=dtype).to(device)
        for settings, weights in adapters:
            model = with_adapter(model, settings, weights).merge_and_unload()
        declared = model.generation_config.eos_token_id
        stops = [self._end_of_turn, self.tokenizer.eos_token_id]
        stops += declared if isinstance(declared, list) else [declared]
        model.generation_config.eos_token_id = [t for t in dict.fromkeys(stops) if t is not None]
        return model.eval()


def with_adapter(model: Any, settings: AdapterSettings, weights: Weights | None = None) -> Any:
    lora = LoraConfig(
        task_type="CAUSAL_LM",
        r=settings.rank,
        lora_alpha=settings.alpha,
        use_rslora=settings.rank_stabilized,
        target_modules=settings.modules,
    )
    adapted = get_peft_model(model, lora)
    if weights:
        set_peft_model_state_dict(adapted, dict(weights))
    return adapted


def _end_of_turn(tokenizer: Any) -> int:
    """Some chat models end a turn with another token than the one that ends a text."""
    if tokenizer.chat_template:
        turns = [{"role": "user", "content": "?"}, {"role": "assistant", "content": _REPLY}]
        after = tokenizer.apply_chat_template(turns, tokenize=False).partition(_REPLY)[2]
        for token in tokenizer.encode(after, add_special_tokens=False):
            if token in tokenizer.added_tokens_decoder:
                return token
    return tokenizer.eos_token_id


def _prompt(template: str, example: Document) -> str:
    if not example.thread:
        return render(template, text=example.text, guidelines=())
    return render(
        template,
        label=example.label,
        question=example.thread.question,
        passages=example.thread.span_texts(str(example.label)),
        guidelines=(),
    )
