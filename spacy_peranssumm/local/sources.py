"""The shipped weights, and the model-written threads that they are fitted on."""

from pathlib import Path

from ..resources import CORPUS, STARTER_BANK

SHIPPED_WEIGHTS = Path(__file__).parent / "weights"
TRAINING_BANKS = (STARTER_BANK, CORPUS / "forum_threads.jsonl")
