import spacy

from spacy_peranssumm import doc_to_thread, make_doc
from spacy_peranssumm.resources import CONFIGS

THREAD = {
    "id": 7,
    "question": "How can I stop waking up with a headache?",
    "context": "It has gone on for a month.",
    "answers": [
        "Drink a big glass of water before you go to bed. Good luck!",
        "I had headaches for years and I felt better once I got a night guard. lol",
    ],
}


def load(name, url=None, **settings):
    """Double underscores in a keyword stand for dots."""
    config = {key.replace("__", "."): value for key, value in settings.items()}
    if url:
        config = {"llm.base_url": url, "llm.name": "scripted", "llm.cache": False} | config
    return spacy.load(CONFIGS / name, config=config)


def annotate(nlp, *records):
    return [doc_to_thread(doc) for doc in nlp.pipe(make_doc(nlp, record) for record in records)]
