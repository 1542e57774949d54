"""ROUGE and BLEU of the extractive summaries, from gold spans and from `local`'s.

    python benchmarks/summary_quality.py [GOLD] [--quick]

GOLD is a PUMA file or labelled threads; the default is the shipped, model-labelled test set.
As in the official scorer, a perspective that has a reference and no summary scores 0.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from spacy_peranssumm.formats.reading import load_threads
from spacy_peranssumm.local.tagger import Tagger
from spacy_peranssumm.metrics.overlap import bleu_score, rouge_scores
from spacy_peranssumm.resources import CORPUS
from spacy_peranssumm.summary.extractive import extract_summaries
from spacy_peranssumm.threads import Thread


def extracted(thread: Thread) -> dict[str, str]:
    return {label: summary.text for label, summary in extract_summaries(thread).items()}


def joined(thread: Thread) -> dict[str, str]:
    return {label: " ".join(thread.span_texts(label)) for label in thread.labels()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("gold", nargs="?", type=Path, default=CORPUS / "test_threads.jsonl")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()

    gold = load_threads(options.gold)[: 10 if options.quick else None]
    tagged = Tagger.shipped().tag([thread.unlabelled() for thread in gold])
    local = [replace(thread, spans=found.spans) for thread, found in zip(gold, tagged, strict=True)]

    print("| Spans | Summary | ROUGE-1 | ROUGE-2 | ROUGE-L | BLEU | Mean words | Missed |")
    print("|---" * 8 + "|")
    for spans, threads in (("`local`", local), ("gold", gold)):
        for method, summarize in (("extract", extracted), ("all spans joined", joined)):
            pairs = [
                (summaries.get(label, ""), reference)
                for thread, summaries in zip(gold, map(summarize, threads), strict=True)
                for label, reference in (thread.summaries or {}).items()
                if reference
            ]
            predictions, references = zip(*pairs, strict=True)
            scores = [
                *rouge_scores(predictions, references).values(),
                bleu_score(predictions, references),
            ]
            words = np.mean([len(text.split()) for text in predictions if text])
            missed = predictions.count("") / len(predictions)
            cells = " | ".join(f"{score:.3f}" for score in scores)
            print(f"| {spans} | {method} | {cells} | {words:.0f} | {missed:.0%} |")


if __name__ == "__main__":
    main()
