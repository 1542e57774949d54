"""How the findings were made, in words fit for a paper."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version

from ..text.words import counted
from .corpus import Findings
from .coverage import CAUTION
from .stances import LOCAL_JUDGE, shipped_tagger
from .tally import CONTESTED_SHARE

# What benchmarks/mentions.py measured for the shipped tagger and stance model.
MEASURED_ACCURACY = (
    "Against 1,399 model-labelled mentions from four sources that no model learnt from, 2% of the "
    "mentions counted for a thing were labelled only against it, and 6% of those counted against "
    "it only for it. Over a quarter on each side were not labelled with that side, mostly since "
    "they were not marked at all. Of the labelled mentions, 71% of those for and 49% of those "
    "against were counted, so the counts understate the side against."
)

_CHECK = "To measure it on your own corpus, use `peranssumm sample` and `peranssumm evaluate`."
_PACKAGES = ("spacy_peranssumm", "onnxruntime", "pyspellchecker")


def method(
    findings: Findings, sources: Sequence[str], *, redacted: bool
) -> Iterator[tuple[str, str]]:
    """Headings and their texts. `sources` are the names of the files that were read."""
    coverage, settings = findings.coverage, findings.settings
    yield "Caution", CAUTION
    yield "For a paper", _paragraph(findings)
    yield from (("Coverage", note) for note in findings.notes if note != CAUTION)
    yield "Measured accuracy", f"{_accuracy(findings)} {_CHECK}"
    yield "Input", ", ".join(sources)
    yield "Versions", ", ".join(f"{name} {version(name)}" for name in _PACKAGES)
    yield "Model for mentions", _mention_source(findings)
    for judge, count in coverage.judges.most_common():
        yield (
            "Model for stances",
            f"{judge or 'None: as given in the input'} ({counted(count, 'mention')})",
        )
    if findings.topic:
        yield "Model for the topic", str(findings.topic.encoder)
    yield (
        "Setting: least",
        f"Items that fewer than {counted(settings.least, 'answer')} name are left out.",
    )
    yield "Setting: about", settings.about or "None"
    yield "Setting: where", _conditions(findings) or "None"
    yield "Setting: by", settings.by or "None"
    yield "Setting: terms", str(findings.terms) or "None"
    yield "Setting: redact", "Yes" if redacted else "No"
    yield (
        "Contested",
        "Some are only for the item (advised, helped) and others only against it (warned, failed, "
        f"harmed), and the smaller side is at least {CONTESTED_SHARE:.0%} of the two. "
        "One person is no side if a model judged their stance.",
    )


def _paragraph(findings: Findings) -> str:
    coverage, settings = findings.coverage, findings.settings
    unit = "answer" if coverage.people is None else "person"
    judges = " and ".join(filter(None, coverage.judges))
    left_out = "; ".join(coverage.left_out())
    missing = coverage.missing_replies.total()
    sentences = [
        f"We analysed {coverage.extent()} with spacy_peranssumm {version('spacy_peranssumm')}.",
        settings.about
        and f'Threads were selected by their likeness in wording or meaning to "{settings.about}".',
        settings.where and f"Answers were restricted to {_conditions(findings)}.",
        "Phrases that name a remedy, product, activity, professional or cause were classed by the "
        "writer's stance as advised, warned against, helped, failed, harmed or blamed.",
        judges and f"Stances were judged automatically, with {judges}.",
        coverage.judges[""]
        and f"The stances of {counted(coverage.judges[''], 'mention')} came with the input.",
        f"Of {counted(coverage.mentions, 'mention')}, {coverage.unclear_mentions:,} were unclear.",
        "Synonyms, brand names and misspellings of one thing were joined"
        + (", with our own list of terms taking precedence." if settings.terms else "."),
        f"Each {unit} was counted once for an item and stance"
        + (", since the export names no authors." if unit == "answer" else "."),
        left_out and f"We left out {left_out}.",
        missing and f"The export lacked {counted(missing, 'reply', 'replies')}.",
        CAUTION,
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str) and sentence)


def _accuracy(findings: Findings) -> str:
    if findings.coverage.judges.keys() == {LOCAL_JUDGE}:
        return MEASURED_ACCURACY
    return "Not measured for these stances."


def _mention_source(findings: Findings) -> str:
    given, total = findings.coverage.threads_given_mentions, findings.coverage.threads
    parts = [f"As given in the input ({counted(total - given, 'thread')})"] if total > given else []
    if given:
        tagger = shipped_tagger()
        parts += [f"Shipped tagger {tagger.fingerprint[:12]} ({counted(given, 'thread')})"]
    return "; ".join(parts)


def _conditions(findings: Findings) -> str:
    return " and ".join(
        f"{name} = {' or '.join(map(str, values)) if isinstance(values, list) else values}"
        for name, values in findings.settings.where.items()
    )
