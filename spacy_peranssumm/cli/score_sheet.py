"""The outcome of `peranssumm evaluate`, as one flat object and as tables."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..metrics.bootstrap import Interval
from ..metrics.tally import AVERAGES, Values, ratio
from ..text.words import counted
from .console import inert

# Tables 2 and 3 of Antony, Vickers and Wendelken (2025), on the shared task's own test set.
SYSTEMS = ("v1", "v2", "v3", "v4", "Winner")

PUBLISHED = {
    "CLASSIFICATION_Macro_F1": (0.81, 0.81, 0.81, 0.81, 0.88),
    "CLASSIFICATION_Weighted_F1": (0.87, 0.87, 0.87, 0.87, 0.92),
    "STRICT_MATCHING_P": (0.20, 0.20, 0.20, 0.20, 0.17),
    "STRICT_MATCHING_R": (0.22, 0.23, 0.23, 0.23, 0.23),
    "STRICT_MATCHING_F1": (0.21, 0.22, 0.22, 0.22, 0.20),
    "PROPORTIONAL_MATCHING_P": (0.59, 0.57, 0.57, 0.57, 0.62),
    "PROPORTIONAL_MATCHING_R": (0.73, 0.72, 0.72, 0.72, 0.74),
    "PROPORTIONAL_MATCHING_F1": (0.64, 0.64, 0.64, 0.64, 0.68),
    "TASK_A": (0.58, 0.58, 0.58, 0.58, 0.60),
    "ROUGE1": (0.31, 0.34, 0.37, 0.38, 0.45),
    "ROUGE2": (0.09, 0.12, 0.15, 0.17, 0.22),
    "ROUGEL": (0.27, 0.30, 0.33, 0.34, 0.41),
    "BERTScore": (0.80, 0.82, 0.83, 0.83, 0.90),
    "METEOR": (0.27, 0.31, 0.33, 0.33, 0.41),
    "BLEU": (0.07, 0.08, 0.11, 0.12, 0.13),
    "RELEVANCE": (0.30, 0.33, 0.35, 0.36, 0.42),
    "AlignScore": (0.37, 0.36, 0.31, 0.32, 0.41),
    "SummaC": (0.22, 0.22, 0.23, 0.23, 0.30),
    "FACTUALITY": (0.29, 0.29, 0.27, 0.28, 0.35),
}

CAVEAT = (
    "v1 to v4 (Antony et al., 2025) and the overall winner (WisPerMed) are published figures from "
    "another test set, the shared task's own, so they are a guide and not a ranking."
)

# Wider than any table: a narrow terminal may wrap a line, but no digit is cut off.
_WIDTH = 1000


@dataclass
class ScoreSheet:
    counts: dict[str, int]
    scores: dict[str, Interval]
    notes: list[str]
    other_run: Values = field(default_factory=dict)
    differences: dict[str, Interval] = field(default_factory=dict)
    by_label: dict[str, Values] = field(default_factory=dict)
    confusion: dict[str, dict[str, int]] = field(default_factory=dict)

    def to_json(self) -> str:
        """Numbers only."""
        return json.dumps(self._flat(), indent=2)

    def save(self, path: Path) -> None:
        """A file outlives the terminal, so it keeps the notes too."""
        record = self._flat() | {"notes": "\n".join(self.notes)}
        path.write_text(json.dumps(record, indent=2) + "\n", encoding="ascii")

    def _flat(self) -> dict[str, float]:
        flat = {key: score.value for key, score in self.scores.items()} | self.counts
        for key, score in self.scores.items():
            flat |= {f"{key}.low": score.low, f"{key}.high": score.high}
        for key, lead in self.differences.items():
            flat |= {
                f"{key}.other": self.other_run[key],
                f"{key}.difference": lead.value,
                f"{key}.difference.low": lead.low,
                f"{key}.difference.high": lead.high,
                f"{key}.difference.p_value": lead.p_value,
            }
        for label, values in self.by_label.items():
            flat |= {f"{label}.{key}": value for key, value in values.items()}
        for row, cells in self.confusion.items():
            flat |= {f"confusion.{row}.{column}": count for column, count in cells.items()}
        return flat

    def show(self, *, published: bool) -> None:
        console = Console(width=_WIDTH)
        for number, (title, table) in enumerate(self._tables(published)):
            console.print(Text("\n" * bool(number) + title, style="bold"), table)
        if published:
            print(f"\n{CAVEAT}")

    def _tables(self, published: bool) -> Iterator[tuple[str, Table]]:
        kind = "model-labelled " if self.counts["threads_model_labelled"] else ""
        threads = counted(self.counts["threads"], f"{kind}thread")
        yield f"Scores on {threads}", self._scores(published)
        if self.differences:
            yield "Against the other run, on the same threads", self._comparison()
        if self.by_label:
            yield "By perspective", self._by_label()
        if self.confusion:
            yield "Confusion: each gold label's characters, by predicted label", self._confusion()

    def _scores(self, published: bool) -> Table:
        rows = [
            [key, f"{score.value:.3f}", f"{score.low:.3f}-{score.high:.3f}"]
            + [f"{value:.2f}" for value in (PUBLISHED.get(key, ()) if published else ())]
            for key, score in self.scores.items()
        ]
        return _table(["Metric", "Score", "95% interval", *(SYSTEMS if published else ())], rows)

    def _comparison(self) -> Table:
        rows = [
            [
                key,
                f"{self.other_run[key]:.3f}",
                f"{lead.value:+.3f}",
                f"{lead.low:+.3f} to {lead.high:+.3f}",
                f"{lead.p_value:.3f}",
            ]
            for key, lead in self.differences.items()
        ]
        return _table(["Metric", "Other", "Lead", "95% interval", "p"], rows)

    def _by_label(self) -> Table:
        columns = self.by_label.values()
        rows = [
            [key, *(f"{values[key]:.3f}" if key in values else "-" for values in columns)]
            for key in dict.fromkeys(key for values in columns for key in values)
        ]
        return _table(["Metric", *self.by_label], rows)

    def _confusion(self) -> Table:
        rows = []
        for label, cells in self.confusion.items():
            total = sum(cells.values())
            rows.append([label, *(f"{ratio(n, total):.0%}" for n in cells.values()), f"{total:,}"])
        return _table(["Gold", *self.confusion, "Characters"], rows)


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for number, heading in enumerate(headings):
        table.add_column(Text(inert(heading)), justify="right" if number else "left")
    for row in rows:
        cells = (Text(inert(cell)) for cell in row)
        table.add_row(*cells, style="bold" if row[0] in AVERAGES else None)
    return table
