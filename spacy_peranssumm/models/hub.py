"""Model files, from a folder or the Hugging Face hub."""

from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache

from ..errors import SetupError


def model_file(model: str, filename: str) -> Path:
    """The path of one file of a model. A file that was downloaded once needs no network."""
    if Path(model).is_dir():
        path = Path(model, filename)
        if not path.is_file():
            raise SetupError(f"{model}: the model folder has no {filename}; add it.")
        return path
    try:
        cached = try_to_load_from_cache(model, filename)
        return Path(cached if isinstance(cached, str) else hf_hub_download(model, filename))
    except (OSError, ValueError) as error:
        raise SetupError(
            f"{model}: could not download {filename} ({type(error).__name__}); "
            "check the name and the network, or give a folder that holds the model."
        ) from error
