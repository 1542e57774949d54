"""One summary, and what happened on the way to it."""

from dataclasses import dataclass, field

from ...threads import Citation, Record, Summary


@dataclass(frozen=True)
class Draft:
    summary: Summary
    examples_shown: int = 0
    counts: dict[str, int] = field(default_factory=dict)

    @classmethod
    def from_record(cls, record: Record) -> "Draft":
        """The reverse of `dataclasses.asdict`."""
        text, cited = record["summary"]["text"], record["summary"]["citations"]
        citations = tuple(Citation(c["start"], c["end"], tuple(c["spans"])) for c in cited)
        return cls(Summary(text, citations), record["examples_shown"], record["counts"])
