"""Where shipped files and the user's cache are, and how many cores there are."""

import os
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parent
# A wheel carries configs/ and corpus/ inside the package; a checkout has them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent

CONFIGS = _ROOT / "configs"
CORPUS = _ROOT / "corpus"
STARTER_BANK = CORPUS / "starter_threads.jsonl"
# The model-written threads with spans that the shipped weights are fitted on.
TRAINING_BANKS = (STARTER_BANK, CORPUS / "forum_threads.jsonl")


def cache_dir(part: str) -> Path:
    """A folder of the cache that only its owner can read, since it holds health text."""
    root = Path(os.environ.get("PERANSSUMM_CACHE") or user_cache_path("spacy_peranssumm"))
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = root / part
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def usable_cores() -> int:
    """The cores that this process may use, given its affinity and a container's CPU quota."""
    from loky import cpu_count

    return cpu_count()
