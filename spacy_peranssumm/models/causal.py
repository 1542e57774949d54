"""Loading the parts of a Hugging Face causal language model."""

from typing import Any

from ..errors import SetupError


def pretrained(kind: Any, name: str, remedy: str, **options: Any) -> Any:
    """`kind` is one of transformers' Auto classes. A model's own code is never run."""
    try:
        return kind.from_pretrained(name, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        raise SetupError(
            f"{name} cannot be loaded as a Hugging Face causal language model "
            f"({first_sentence(error)}); {remedy}."
        ) from error


def first_sentence(error: Exception) -> str:
    return str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
