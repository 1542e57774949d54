"""Does an embedder in another environment, or on a GPU, give this one's CPU neighbours?

Runs the whole route (embed, index, serve) with the given interpreter, then looks up examples
for the test threads through the endpoint and with the same model in this process.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from spacy_peranssumm.formats.reading import load_threads
from spacy_peranssumm.resources import CORPUS, STARTER_BANK
from spacy_peranssumm.retrieval import standalone
from spacy_peranssumm.retrieval.bank import ExampleBank, keep_vectors
from spacy_peranssumm.retrieval.embedders import EndpointEmbedder, SentenceTransformerEmbedder
from spacy_peranssumm.retrieval.vectors import Vectors
from spacy_peranssumm.threads import Thread

MODEL = standalone.DEFAULT_MODEL
PROMPT = "Instruct: Find similar forum posts\nQuery: "
K = 20


def neighbours(bank: ExampleBank, queries: list[Thread]) -> list[list[Thread]]:
    found = [bank.span_examples(thread, K) for thread in queries]
    return found + [bank.summary_examples(t, label, K) for t in queries for label in t.labels()]


def index_files(cache: Path) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in cache.rglob("*.npz")}


def compare(python: str, bank: list[Thread], queries: list[Thread], folder: Path) -> None:
    script = [python, standalone.__file__]
    bank_file, vectors_file = folder / "bank.jsonl", folder / "vectors.npz"
    bank_file.write_text("".join(thread.to_json() + "\n" for thread in bank), encoding="utf-8")
    subprocess.run([*script, "embed", bank_file, "-o", vectors_file], check=True)
    handed = Vectors.read(vectors_file)

    os.environ["PERANSSUMM_CACHE"] = str(folder / "theirs")
    keep_vectors(bank, handed)
    before = index_files(folder / "theirs")
    with subprocess.Popen([*script, "serve", "--port", "0"], stderr=subprocess.PIPE) as server:
        try:
            lines = (re.match(rb"Serving .* on (\S+) at (\S+)", line) for line in server.stderr)
            device, url = map(bytes.decode, next(filter(None, lines)).groups())
            endpoint = EndpointEmbedder(MODEL, url, api_key_env=None, query_prompt=PROMPT)
            theirs = neighbours(ExampleBank(bank, endpoint), queries)
        finally:
            server.terminate()

    os.environ["PERANSSUMM_CACHE"] = str(folder / "ours")
    embedder = SentenceTransformerEmbedder(MODEL, query_prompt=PROMPT, device="cpu")
    ours = neighbours(ExampleBank(bank, embedder), queries)
    own_vectors = [Vectors.read(path).by_key for path in index_files(folder / "ours")]
    cosines = [vector @ handed.by_key[key] for part in own_vectors for key, vector in part.items()]
    same = sum(a == b for a, b in zip(ours, theirs, strict=True))
    reused = "yes" if index_files(folder / "theirs") == before else "no"
    print(
        f"| Device | Vectors | Lowest cosine | Look-ups with the same {K} examples | Index reused |"
    )
    print("|---|---|---|---|---|")
    lowest = np.min(cosines)
    print(f"| {device} | {len(handed.by_key)} | {lowest:.6f} | {same} of {len(ours)} | {reused} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable, help="the other environment's")
    parser.add_argument("--quick", action="store_true", help="a smoke run")
    options = parser.parse_args()
    bank, queries = load_threads(STARTER_BANK), load_threads(CORPUS / "test_threads.jsonl")
    if options.quick:
        bank, queries = bank[:8], queries[:2]
    with tempfile.TemporaryDirectory() as folder:
        compare(options.python, bank, queries, Path(folder))


if __name__ == "__main__":
    main()
