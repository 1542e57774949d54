from itertools import product

import pytest

from spacy_peranssumm import Span, Thread


@pytest.fixture(scope="session")
def reviews():
    """24 threads under another label set, whose spans keep their full stop."""
    things = ["kettle", "lamp", "chair", "radio", "kite", "toaster", "tent", "clock"]
    phrasings = [
        ("It cost me {n} dollars.", "The {thing} broke after {n} days."),
        ("I paid {n} euros for the {thing}.", "Mine cracked and stopped working."),
        ("The price was {n} pounds.", "Sadly the {thing} arrived damaged."),
    ]
    asides = [
        "My aunt lives by the sea. ",
        "We took the bus into town. ",
        "Sunday was sunny. ",
        "They went back to the hotel. ",
        "Our dog likes long walks. ",
    ]
    threads = []
    for n, (thing, phrasing) in enumerate(product(things, phrasings), 2):
        price, fault = (text.format(n=n, thing=thing) for text in phrasing)
        lead = asides[n % len(asides)]
        # Either may come after the aside, so that only the words tell them apart.
        (label, text), (other, alone) = [("PRICE", price), ("FAULT", fault)][:: 1 if n % 2 else -1]
        spans = [
            Span(0, len(lead), len(lead + text), label, text),
            Span(1, 0, len(alone), other, alone),
        ]
        threads.append(Thread([lead + text, alone], n, f"Is this {thing} good?", spans=spans))
    return threads
