"""What a forum recommends, how many people say so, what worked, and where they disagree."""

from .corpus import Findings, Rows
from .coverage import Coverage

__all__ = ["Coverage", "Findings", "Rows"]
