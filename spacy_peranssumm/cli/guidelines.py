"""`peranssumm guidelines`"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..adapt.documents import read_references
from ..adapt.guidelines import (
    Learned,
    Length,
    Material,
    choose_material,
    guidelines_text,
    learn_guidelines,
)
from ..errors import InputError, SetupError, ThreadError
from ..llm import Chat
from ..llm.context import Room
from ..outputs import Output
from ..text.words import counted
from .console import inert, say, say_usage, with_bar
from .options import ChatOptions, Force, OutputOrStream, with_flags

# Resampling fewer gives an interval that is far too narrow.
_FEWEST_FOR_AN_INTERVAL = 10


@with_flags
def command(
    pairs: Annotated[
        Path, Argument(help="Pairs of text and summary, or labelled threads; at least two.")
    ],
    llm: ChatOptions,
    output: OutputOrStream = "-",
    length: Annotated[
        str | None,
        Option(metavar="WORDS|auto", help="State a length; auto takes it from the references."),
    ] = None,
    candidates: Annotated[
        int | None,
        Option(min=1, help="Draw this many sets, and keep the best if it beats no guidelines."),
    ] = None,
    held_out: Annotated[
        int | None, Option(min=1, help="The most references to try them on. Default: 20.")
    ] = None,
    seed: Annotated[int, Option(help="For the choice of held-out references.")] = 0,
    force: Force = False,
) -> None:
    if length not in (None, "auto") and not (str(length).isdecimal() and int(str(length))):
        raise SetupError("--length takes a number of words, or auto.")
    words: Length = "auto" if length == "auto" else int(length) if length else None
    chat = llm.chat()
    place = Output(output, "guidelines", inputs=[pairs], force=force)
    place.check()
    materials = _materials(chat, pairs, held_out or (20 if candidates else 0), seed)
    sections, failed = _sections(chat, materials, candidates or 1, words)
    if sections:
        with place.file() as draft:
            draft.write_bytes(inert("\n".join(sections)).encode())
    else:
        untouched = f"; {output} is as it was" if Path(output).is_file() else ""
        say(f"No guidelines were written{untouched}.")
    say_usage(chat)
    raise typer.Exit(int(failed))


def _materials(chat: Chat, path: Path, held_out: int, seed: int) -> dict[str | None, Material]:
    documents = read_references(path)
    materials, problems = {}, {}
    for label in dict.fromkeys(document.label for document in documents):
        alike = [document for document in documents if document.label == label]
        try:
            materials[label] = choose_material(alike, Room.of(chat), held_out=held_out, seed=seed)
        except InputError as error:
            problems[label] = error
    if not materials:
        raise InputError(f"{path}: {next(iter(problems.values()))}; add more.")
    for label, problem in problems.items():
        say(f"{label} gets no guidelines: {problem}.")
    return materials


def _sections(
    chat: Chat, materials: dict[str | None, Material], candidates: int, length: Length
) -> tuple[list[str], bool]:
    """The file's parts, and whether the model failed on any."""
    sections, failed = [], False
    for label, material in with_bar(materials.items(), len(materials), "Comparing"):
        subject = f"The guidelines for {label}" if label else "The guidelines"
        try:
            learned = learn_guidelines(chat, material, candidates=candidates, length=length)
        except ThreadError as error:
            say(f"{subject} failed: {str(error).rstrip('.')}.")
            failed = True
            continue
        _describe(subject, material, learned)
        if learned.best:
            sections.append(guidelines_text(learned.best.guidelines, label))
    return sections, failed


def _describe(subject: str, material: Material, learned: Learned) -> None:
    first, second = ("one with no id" if d.id is None else d.id for d in material.references)
    say(f"{subject} come from {first} and {second}.")
    if left_out := max(candidate.sources_left_out for candidate in learned.candidates):
        texts = counted(left_out, "text")
        say(f"  For {texts} too long for the comparison, the model's own summary stood in.")
    if learned.plain_score is None:
        return
    tried_on = counted(len(material.held_out), "held-out reference")
    say(f"  Mean ROUGE on {tried_on}, with no guidelines: {learned.plain_score:.3f}")
    for number, candidate in enumerate(learned.candidates, 1):
        if gain := candidate.gain:
            line = f"  Candidate {number}: {gain.value:+.3f}"
            if len(material.held_out) >= _FEWEST_FOR_AN_INTERVAL:
                line += f" (95%: {gain.low:+.3f} to {gain.high:+.3f})"
            say(f"{line}, kept" if candidate is learned.best else line)
    if learned.best is None:
        say("  No candidate beat the plain prompt, so none is kept.")
