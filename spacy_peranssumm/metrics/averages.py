"""The leaderboard's averages."""

from statistics import fmean

from .tally import Values

AVERAGES = {
    "TASK_A": ("CLASSIFICATION_Weighted_F1", "STRICT_MATCHING_F1", "PROPORTIONAL_MATCHING_F1"),
    "RELEVANCE": ("ROUGE1", "ROUGE2", "ROUGEL", "BERTScore", "METEOR", "BLEU"),
    "FACTUALITY": ("AlignScore", "SummaC"),
}


def with_averages(values: Values) -> Values:
    """Add each average whose parts are all there, right after the last of them."""
    result: Values = {}
    for key, value in values.items():
        result[key] = value
        for name, parts in AVERAGES.items():
            if key in parts and all(part in result for part in parts):
                result[name] = fmean(result[part] for part in parts)
    return result
