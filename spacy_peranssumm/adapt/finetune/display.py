"""What a run shows: its plan, its progress and its results, in words, tables and plots."""

import time
from collections.abc import Callable, Iterator, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from .examples import LengthFit
from .folder import Checkpoint, Report
from .plan import PlannedStage

_LOG_SECONDS = 30

_COLUMNS = {
    "ROUGE1": "ROUGE-1",
    "ROUGE2": "ROUGE-2",
    "ROUGEL": "ROUGE-L",
    "BLEU": "BLEU",
    "AVERAGE": "Average",
    "FAITHFULNESS": "Faithfulness",
}
_NOTABLE_LOSS = 0.05

_SIZE, _DOTS_PER_INCH = (6.4, 4.0), 100


class Watcher:
    """A bar on a terminal, and a line now and then in a log."""

    def __init__(self, say: Callable[[str], None], *, silent: bool) -> None:
        self.say = (lambda message: None) if silent else say
        self._bar = Progress(
            "{task.description}",
            BarColumn(20),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
            "{task.fields[note]}",
            console=Console(stderr=True, force_interactive=False if silent else None),
            transient=True,
            redirect_stdout=False,
            speed_estimate_period=3600,
        )
        self._started: dict[str, tuple[float, int]] = {}
        self._logged = time.monotonic()

    def progress(self, work: str, done: int, total: int, note: str = "") -> None:
        """Call it before the first piece of work too, and with `done == total` at the end."""
        now = time.monotonic()
        since, done_then = self._started.setdefault(work, (now, done))
        if self._bar.console.is_interactive:
            self._draw(work, done, total, note)
        elif done_then < done < total and now - self._logged > _LOG_SECONDS:
            self._logged = now
            left = timedelta(seconds=round((now - since) / (done - done_then) * (total - done)))
            self.say(f"{work}: {done:,} of {total:,}, about {left} left. {note}".rstrip())
        if done == total:
            del self._started[work]

    def close(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def _draw(self, work: str, done: int, total: int, note: str) -> None:
        self._bar.start()
        shown = {task.description: task.id for task in self._bar.tasks}
        task = shown[work] if work in shown else self._bar.add_task(work, note="", completed=done)
        self._bar.update(task, completed=done, total=total, note=note)
        if done == total:
            self._bar.remove_task(task)


def data_lines(counts: Mapping[str, int]) -> Iterator[str]:
    if counts["incomplete"]:
        yield f"Left out for lack of a source or a summary: {counts['incomplete']:,}."
    yield (
        f"Of {counts['pairs']:,} pairs, the length filter drops {counts['outside_interval']:,}, "
        f"which leaves {counts['training']:,} to train on and {counts['validation']:,} to validate."
    )
    for part in ("validation", "test"):
        if part in counts:
            scored, too_long = counts[f"{part}_scored"], counts[f"{part}_too_long"]
            yield f"{part}: pairs {counts[part]:,}, scored {scored:,}, too long {too_long:,}."


def stage_line(stage: PlannedStage) -> str:
    counts = stage.counts
    work = f"pairs {counts['pairs']:,}, steps {len(stage.batches):,}"
    return (
        f"{stage.name}: {work if stage.batches else 'skipped'}; left out: "
        f"{counts['too_long']:,} too long, {counts['too_short']:,} too short."
    )


def stage_outcome(row: Mapping[str, Any]) -> str:
    if "validation" not in row:
        return f"{row['name']} is skipped: no pair has its length."
    rouge, average = (100 * row["validation"][key] for key in ("ROUGE1", "AVERAGE"))
    return f"{row['name']}: validation ROUGE-1 {rouge:.1f}, average {average:.1f}."


def score_tables(report: Report) -> str:
    """Markdown, one table for validation and one for the test file. Scores are out of 100."""
    rows = [row for row in report["stages"] if "validation" in row]
    if "extractive" in report:
        rows.append({"name": "extractive", **report["extractive"]})
    tables = []
    for part in (part for part in ("validation", "test") if part in rows[0]):
        title = f"{part.capitalize()} (n = {report['data'][f'{part}_scored']:,})"
        cells = [[title, *_COLUMNS.values(), "ROUGE-1 gain (95%)"]]
        cells += [[row["name"], *_figures(row[part])] for row in rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, ["-" * width for width in widths])
        tables.append("\n".join(f"| {' | '.join(map(str.ljust, c, widths))} |" for c in cells))
    return "\n\n".join(tables)


def closing_lines(report: Report) -> Iterator[str]:
    rows = [row for row in report["stages"] if "validation" in row]
    previous = rows[0]
    for row in rows[1:]:
        if row.get("collapse"):
            yield f"Reinforcement was stopped at step {len(row['history']):,}: {row['collapse']}."
        if "best_step" in row:
            verdict = (
                "is kept" if row["kept"] else f"does not beat {previous['name']}, and is left out"
            )
            yield f"The best checkpoint of reinforcement, step {row['best_step']:,}, {verdict}."
        if row["kept"]:
            loss = previous["validation"]["FAITHFULNESS"] - row["validation"]["FAITHFULNESS"]
            if loss > _NOTABLE_LOSS:
                yield f"Faithfulness fell by {100 * loss:.0f} points in {row['name']}."
            previous = row
    if previous["validation"]["AVERAGE"] <= rows[0]["validation"]["AVERAGE"]:
        yield "The tuned model does not beat its base on the validation pairs."
    spent = f"{report['hours']:.2f} hours on {rows[-1]['devices']} x {rows[-1]['device']}"
    if report["cost"] is not None:
        spent += f", which cost {report['cost']:,.2f} at {report['price']:g} a device-hour"
    yield f"The run took {spent}."


def _figures(scores: Mapping[str, Any]) -> list[str]:
    gain = {key: 100 * value for key, value in scores.get("gain", {}).items()}
    interval = "{value:+.1f} ({low:+.1f} to {high:+.1f})".format(**gain) if gain else ""
    return [*(f"{100 * scores[key]:.1f}" for key in _COLUMNS), interval]


def plot_lengths(fit: LengthFit, path: Path) -> None:
    figure = Figure(_SIZE, _DOTS_PER_INCH, layout="constrained")
    axes = figure.subplots()
    words = np.geomspace(fit.source_words.min(), fit.source_words.max())
    low, line, high = fit.band(words)
    axes.plot(words, line, color="black", linewidth=1)
    if fit.interval < 1:
        label = f"{fit.interval:.0%} prediction interval"
        axes.fill_between(words, low, high, alpha=0.15, label=label)
    for name, chosen, style in (("kept", fit.inside, "C0."), ("dropped", ~fit.inside, "C1x")):
        points = fit.source_words[chosen], fit.summary_words[chosen]
        axes.loglog(*points, style, markersize=4, label=f"{name} ({chosen.sum():,})")
    axes.set(xlabel="Source words", ylabel="Summary words")
    axes.legend(loc="upper left")
    figure.savefig(path)


def plot_rewards(checkpoint: Checkpoint, start: float, path: Path) -> None:
    """`start` is the validation average before reinforcement."""
    history = checkpoint.history
    steps = range(1, len(history) + 1)
    figure = Figure(_SIZE, _DOTS_PER_INCH, layout="constrained")
    scores, signs = figure.subplots(2, sharex=True, height_ratios=(2, 1))
    scores.plot(steps, [row["reward"] for row in history], "C0.-", label="rollout reward")
    validated = {0: start} | {
        step: row["validation"] for step, row in enumerate(history, 1) if "validation" in row
    }
    scores.plot(list(validated), list(validated.values()), "C1o--", label="validation average")
    if checkpoint.collapse:
        scores.axvline(len(history), color="C3", label="collapse")
    for key, style in (("repeating", "C2-"), ("overrunning", "C4:")):
        signs.plot(steps, [row[key] for row in history], style, label=key)
    scores.set(ylabel="Score", ylim=(0, None))
    signs.set(xlabel="Step", ylabel="Share of rollouts", ylim=(-0.05, 1.05))
    signs.locator_params(axis="x", integer=True)
    scores.legend(loc="best")
    signs.legend(loc="upper left")
    figure.savefig(path)
