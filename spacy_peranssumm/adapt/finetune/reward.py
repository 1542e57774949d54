"""The reward: overlap with the reference summary."""

from ...metrics.overlap import pair_bleu, pair_rouge
from .recipe import RewardWeights


def reward(summary: str, reference: str, weights: RewardWeights) -> float:
    """The weighted mean of BLEU, ROUGE-2 and ROUGE-L, from 0 to 1."""
    rouge = pair_rouge(summary, reference, ("ROUGE2", "ROUGEL"))
    total = (
        weights.bleu * pair_bleu(summary, reference)
        + weights.rouge2 * rouge["ROUGE2"]
        + weights.rougel * rouge["ROUGEL"]
    )
    return total / (weights.bleu + weights.rouge2 + weights.rougel)
