"""The libraries that we use: which are optional, and keeping them from reporting to anyone."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from .errors import SetupError

# Each library reads its switch as it loads, and worker processes inherit them.
_SWITCHES = {
    "ORT_DISABLE_TELEMETRY": "1",  # ONNX Runtime: its uploader and device id
    "HF_HUB_DISABLE_TELEMETRY": "1",  # the hub client, Xet, transformers and TRL
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",  # datasets and evaluate
    "USE_HUB_KERNELS": "NO",  # transformers would download compiled kernels and run them
    "DISABLE_SAFETENSORS_CONVERSION": "1",  # transformers would ask a service to convert a model
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_DATA_USAGE_DISABLED": "1",
}


def require(module: str, *, extra: str, purpose: str) -> None:
    """Raise a SetupError that names the extra to install when `module` is missing."""
    if find_spec(module) is None:
        raise SetupError(
            f"{purpose} needs the package {module}; install the '{extra}' extra "
            f"(in a clone: pip install '.[{extra}]')."
        )


@contextmanager
def hidden(*modules: str) -> Iterator[None]:
    """Within the block, importing `modules` fails as if they were not installed."""
    imported = {name: sys.modules[name] for name in modules if name in sys.modules}
    sys.modules.update(dict.fromkeys(modules))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in modules:
            del sys.modules[name]
        sys.modules.update(imported)


def switch_off_telemetry() -> None:
    """Call this before such a library loads. A switch that the user has set is left alone."""
    unset = {name: value for name, value in _SWITCHES.items() if not os.environ.get(name)}
    os.environ.update(unset)
    # spacy-llm imports transformers, and so the hub client, before any code of ours can run.
    if "HF_HUB_DISABLE_TELEMETRY" in unset and (
        hub := sys.modules.get("huggingface_hub.constants")
    ):
        hub.HF_HUB_DISABLE_TELEMETRY = True  # type: ignore[attr-defined]
