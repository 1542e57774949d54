"""Reads the manual's examples.

A `text` block shows what the example before it prints, with `...` for anything; after commands it
may be an excerpt. A comment on the line above a block changes its meaning: `not run`, `needs PATH`
(other people's data, which the example downloads) or `file: NAME` (which later examples read).
Above a `text` block, `counts vary` says that a model's arithmetic, which differs between CPUs, has
a say in its numbers.
"""

import doctest
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]

_BLOCK = re.compile(r"^(?:<!-- ([^\n]*) -->\n)?```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)

# A row of findings: the item, perhaps with a brand and a star, then the people and each stance.
_ROW = re.compile(r"^(\w[^(*\n]*?)(?: \(.*\))?(?: \*)?((?: +[\d.]+){8}) *\n", re.MULTILINE)
_NUMBER = re.compile(r"\d[\d,]*")
_CONTESTED = "* contested: people disagree."


@dataclass
class Example:
    note: str
    language: str
    code: str
    prints: str | None = None
    counts_vary: bool = False

    def commands(self):
        lines = self.code.replace("\\\n", " ").splitlines() if self.language == "sh" else []
        return [shlex.split(line.replace("./run ", "peranssumm "), comments=True) for line in lines]

    def is_shown_by(self, printed):
        shown = f"...{self.prints.strip()}..." if self.commands() else self.prints
        if self.counts_vary:
            if not _rows_agree(_rows(shown), _rows(printed)):
                return False
            shown, printed = (_ROW.sub("", t).replace(_CONTESTED, "") for t in (shown, printed))
            shown = _with_near_numbers(shown, printed)
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        return doctest.OutputChecker().check_output(shown, printed, flags)


def _rows(text):
    rows = _ROW.findall(text)
    return {item: [int(n.strip(".") or 0) for n in counts.split()] for item, counts in rows}


def _rows_agree(shown, printed):
    """The same item leads, at most a quarter fall below the cut, and each count is near."""
    both = shown.keys() & printed.keys()
    pairs = (pair for item in both for pair in zip(shown[item], printed[item], strict=True))
    return (
        list(shown)[:1] == list(printed)[:1]
        and len(shown) == len(printed)
        and len(both) >= 0.75 * len(shown)
        and all(_is_near(*pair) for pair in pairs)
    )


def _with_near_numbers(shown, printed):
    """Each line that is printed with nearly its numbers, as it is printed."""
    for line in filter(_NUMBER.search, shown.splitlines()):
        line = line.strip(".")
        found = re.search(f"({_NUMBER.pattern})".join(map(re.escape, _NUMBER.split(line))), printed)
        if found and all(map(_is_near, _NUMBER.findall(line), found.groups())):
            shown = shown.replace(line, found[0])
    return shown


def _is_near(*counts):
    one, other = (int(str(count).replace(",", "")) for count in counts)
    return abs(one - other) <= max(2, 0.2 * one)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def examples(page):
    found = []
    for note, language, code in _BLOCK.findall(page.read_text("utf-8")):
        if language == "text" and note in ("", "counts vary"):
            assert found[-1].prints is None and found[-1].note != "not run", f"{page}: {code}"
            found[-1].prints, found[-1].counts_vary = code, bool(note)
        else:
            found.append(Example(note, language, code))
    return found


def prose(page):
    return _BLOCK.sub("", page.read_text("utf-8"))


def inline_code(page):
    return re.findall(r"`([^`]+)`", prose(page))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
