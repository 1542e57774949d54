"""The shared task's metrics and ours, as functions over strings and offsets."""

from pathlib import Path

EVALUATE_MODULE = str(Path(__file__).parent / "hf_evaluate.py")
