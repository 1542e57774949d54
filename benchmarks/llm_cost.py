"""Tokens and quality of the two reply modes and of the cascade, with a real model.

Usage: python benchmarks/llm_cost.py GOLD [--base-url URL] [--model NAME] [--threads N] [-k K]
With no model, it prints only what needs none.
"""

import argparse
import json
import time
from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer

from spacy_peranssumm.annotator import Annotator, PipelineOptions
from spacy_peranssumm.formats.reading import load_threads
from spacy_peranssumm.formats.scored import ScoredThread, read_scored
from spacy_peranssumm.labels import PERSPECTIVES
from spacy_peranssumm.llm.spans import REPLY_MODES, with_found_spans
from spacy_peranssumm.local.tagger import Tagger
from spacy_peranssumm.metrics.bootstrap import Interval
from spacy_peranssumm.metrics.scoring import score
from spacy_peranssumm.models.hub import model_file
from spacy_peranssumm.pipeline.registry import make_span_task
from spacy_peranssumm.threads import Thread

LONGEST_THREAD = 700  # characters; a CPU reads a prompt slowly
KEYS = ["CLASSIFICATION_Weighted_F1", "STRICT_MATCHING_F1", "PROPORTIONAL_MATCHING_F1", "TASK_A"]
QUALITY = "Weighted | Strict | Proportional | Task A"


def quality(threads: Sequence[Thread], gold: Sequence[ScoredThread]) -> str:
    scores = score([ScoredThread.from_thread(thread) for thread in threads], gold, "spans").values
    return " | ".join(f"{scores[key]:.2f}" for key in KEYS)


def heading(columns: str) -> None:
    print(f"\n| {columns} |\n" + "|---" * (columns.count("|") + 1) + "|")


def perfect_replies(threads: Sequence[Thread], gold: Sequence[ScoredThread]) -> None:
    """What each mode costs, and the best that it can score, if the model makes no mistake."""
    tokenizer_file = model_file("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json")
    tokenizer = Tokenizer.from_file(str(tokenizer_file))
    heading(f"Reply mode | Prompt tokens | Reply tokens | {QUALITY}")
    for name, mode in REPLY_MODES.items():
        task, done, read, written = make_span_task(reply_mode=name), [], 0, 0
        for thread in threads:
            (work,) = task.work_for(thread)
            prompt = work.prompt(task.k)
            reply = json.dumps(mode(thread.answers, PERSPECTIVES).reply_for(thread.spans or []))
            done.append(with_found_spans(thread, [prompt.parse(reply)]))
            read += len(tokenizer.encode(prompt))
            written += len(tokenizer.encode(reply))
        tokens = f"{read / len(threads):.0f} | {written / len(threads):.0f}"
        print(f"| `{name}` | {tokens} | {quality(done, gold)} |")


def what_the_cascade_sends(threads: Sequence[Thread], gold: Sequence[ScoredThread]) -> None:
    local = list(Annotator(PipelineOptions(spans_only=True)).annotate(threads))
    confidences = [tagged.confidence for tagged in Tagger.shipped().tag(threads)]
    order = sorted(range(len(threads)), key=confidences.__getitem__)
    heading(f"Quarter | Confidence up to | {QUALITY}")
    for quarter in range(4):
        chosen = order[quarter * len(order) // 4 : (quarter + 1) * len(order) // 4]
        scores = quality([local[i] for i in chosen], [gold[i] for i in chosen])
        print(f"| {quarter + 1} | {confidences[chosen[-1]]:.2f} | {scores} |")


def real_model(
    threads: Sequence[Thread], gold: Sequence[ScoredThread], given: argparse.Namespace
) -> None:
    counted = "Requests | Prompt tokens | Reply tokens | Failed | Dropped quotes"
    heading(f"Spans from | {counted} | {QUALITY} | Threads/s")
    points = {}
    for pipeline, mode in [("local", ""), *(("llm", m) for m in REPLY_MODES), ("cascade", "")]:
        options = PipelineOptions(spans_only=True)
        if pipeline != "local":
            settings = (f"vars.k={given.k}", *([f"vars.reply_mode={mode}"] if mode else []))
            options = PipelineOptions(
                pipeline, None, True, given.base_url, given.model, 1, False, settings=settings
            )
        annotator = Annotator(options)
        list(annotator.annotate([Thread(["Rest it."])]))  # loads models and indexes
        before, began = annotator.usage, time.perf_counter()
        done = list(annotator.annotate(threads))
        rate, used = len(threads) / (time.perf_counter() - began), annotator.usage - before
        counts = [used.requests, used.prompt_tokens, used.completion_tokens]
        counts.append(sum(bool(thread.error) for thread in done))
        counts.append(sum(thread.annotation_counts.get("dropped_quotes", 0) for thread in done))
        cells = " | ".join(f"{count:,}" for count in counts)
        print(f"| `{pipeline}` {mode} | {cells} | {quality(done, gold)} | {rate:.3g} |", flush=True)
        scores = score([ScoredThread.from_thread(thread) for thread in done], gold, ["spans"])
        points[f"{pipeline} {mode}".strip()] = rate, scores.intervals()["TASK_A"]
    if given.plot:
        plot(
            points, f"{len(threads)} short threads; the language model is {given.model}", given.plot
        )


def plot(points: dict[str, tuple[float, Interval]], title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for (name, (rate, task_a)), marker in zip(points.items(), "osD^", strict=True):
        spread = [[task_a.value - task_a.low], [task_a.high - task_a.value]]
        axes.errorbar(rate, task_a.value, spread, fmt=marker, capsize=3, label=name)
    axes.set(xscale="log", xlabel="Threads per second", ylabel="Task A, with 95% interval")
    axes.set(title=title, ylim=(0, None))
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", type=Path)
    parser.add_argument("--base-url")
    parser.add_argument("--model")
    parser.add_argument("--threads", type=int, default=16)
    parser.add_argument("-k", type=int, default=2)
    parser.add_argument("--plot", type=Path, help="a picture of quality against speed")
    given = parser.parse_args()
    threads, gold = load_threads(given.gold), read_scored(given.gold)
    if not given.model:
        perfect_replies(threads, gold)
        what_the_cascade_sends(threads, gold)
        return
    short = [i for i, t in enumerate(threads) if sum(map(len, t.answers)) <= LONGEST_THREAD]
    short = short[: given.threads]
    real_model([threads[i] for i in short], [gold[i] for i in short], given)


if __name__ == "__main__":
    main()
