"""Loading and batching for the metrics that run a Hugging Face model."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from .. import extras
from ..errors import SetupError

_BATCH_SIZE = 16


def require_models(metric: str) -> None:
    for module in ("torch", "transformers"):
        extras.require(module, extra="models", purpose=metric)


@contextmanager
def loading(model: str) -> Iterator[None]:
    """Turn a failed load into a SetupError, and mute the report of layers left out on purpose."""
    from safetensors import SafetensorError
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        raise SetupError(
            f"{model}: could not load the model ({type(error).__name__}); "
            "check the name and the network, or give a folder that holds the model."
        ) from error
    finally:
        logging.set_verbosity(verbosity)


def load_tokenizer(model: str) -> Any:
    from transformers import AutoTokenizer

    with loading(model):
        tokenizer = AutoTokenizer.from_pretrained(model)
    # Given no tokenizer files, transformers makes one that knows no word.
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise SetupError(f"{model}: the model has no tokenizer files; add them.")
    return tokenizer


def load_network(kind: Any, model: str, **settings: Any) -> Any:
    """Refuse a model with weights missing, which transformers would fill at random."""
    with loading(model):
        network, report = kind.from_pretrained(model, output_loading_info=True, **settings)
    # A bare encoder's pooler is not used.
    if missing := [key for key in report["missing_keys"] if not key.startswith("pooler.")]:
        raise SetupError(
            f"{model}: the model lacks weights such as {min(missing)}; give all of it."
        )
    return for_inference(network)


def require_architecture(model: str, official: str, shape: tuple[str, int, int]) -> None:
    """Refuse a model whose type, depth and width show that it is no copy of `official`."""
    from transformers import AutoConfig

    with loading(model):
        config = AutoConfig.from_pretrained(model)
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
