"""The one loader of transformers models, and batching for them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ..dependencies import require
from ..errors import SetupError
from .hub import model_folder, model_source, offline_remedy

_BATCH_SIZE = 16


def require_models(purpose: str) -> None:
    for module in ("torch", "transformers"):
        require(module, extra="models", purpose=purpose)


def pretrained(kind: Any, model: str, remedy: str | None = None, **options: Any) -> Any:
    """Load a model, tokenizer or config. A model's own code is never run.

    Args:
        kind: One of transformers' Auto classes.
        model: A hub name, which is read at its pinned commit if it has one, or a folder.
        remedy: What an error should tell the user to do, in place of the usual advice.
        options: For `from_pretrained`.
    """
    from huggingface_hub import try_to_load_from_cache
    from safetensors import SafetensorError
    from transformers.utils import logging

    source, revision = model_source(model)
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # It would report the layers that we leave out on purpose.
    load = partial(kind.from_pretrained, trust_remote_code=False, **options)
    try:
        # Given a name, transformers looks online for an adapter even if it has the weights.
        cached = revision and try_to_load_from_cache(source, "config.json", revision=revision)
        if isinstance(cached, str) and hasattr(kind, "from_config"):
            with suppress(OSError):
                return load(Path(cached).parent)
        return load(source, revision=revision)
    except (OSError, ValueError, SafetensorError) as error:
        usual = "give a folder that holds it all" if model_folder(model) else offline_remedy(model)
        raise SetupError(
            f"{model}: could not load the model ({first_sentence(error)}); {remedy or usual}."
        ) from error
    finally:
        logging.set_verbosity(verbosity)


def load_tokenizer(model: str) -> Any:
    from transformers import AutoTokenizer

    tokenizer = pretrained(AutoTokenizer, model)
    # Given no tokenizer files, transformers makes one that knows no word.
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise SetupError(f"{model}: the model has no tokenizer files; add them.")
    return tokenizer


def load_network(kind: Any, model: str, **options: Any) -> Any:
    """Ready for inference. Refuses missing weights, which transformers would fill at random."""
    network, report = pretrained(kind, model, output_loading_info=True, **options)
    # A bare encoder's pooler is not used.
    if missing := [key for key in report["missing_keys"] if not key.startswith("pooler.")]:
        raise SetupError(
            f"{model}: the model lacks weights such as {min(missing)}; give all of it."
        )
    return for_inference(network)


def require_architecture(model: str, official: str, shape: tuple[str, int, int]) -> None:
    """Refuse a model whose type, depth and width show that it is no copy of `official`."""
    from transformers import AutoConfig

    config = pretrained(AutoConfig, model)
    names = ("model_type", "num_hidden_layers", "hidden_size")
    if tuple(getattr(config, name, None) for name in names) != shape:
        raise SetupError(
            f"{model}: the metric is defined by {official}, and this is another model; "
            "give a copy of that one."
        )


def for_inference(network: Any) -> Any:
    """Full precision on any device, as in the official scorer."""
    import torch

    device = "cuda" if torch.cuda.is_available() else "cpu"
    return network.to(device, torch.float32).eval().requires_grad_(False)


def batches(tokenizer: Any, encodings: Sequence[Any]) -> Iterator[tuple[list[int], Any]]:
    """Indices and padded tensors, with texts of like length together."""
    order = sorted(range(len(encodings)), key=lambda index: len(encodings[index]["input_ids"]))
    for first in range(0, len(order), _BATCH_SIZE):
        indices = order[first : first + _BATCH_SIZE]
        yield indices, tokenizer.pad([encodings[index] for index in indices], return_tensors="pt")


def first_sentence(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
