"""The route for an embedder with an environment of its own: embed, index, serve."""

import json
import pickle
import shutil
import subprocess
import sys
import threading

import numpy as np
import openai
import pytest
from support.cli import call, peranssumm

from spacy_peranssumm import SetupError
from spacy_peranssumm.formats.reading import load_threads
from spacy_peranssumm.resources import CORPUS
from spacy_peranssumm.retrieval import standalone
from spacy_peranssumm.retrieval.bank import ExampleBank
from spacy_peranssumm.retrieval.embedders import (
    EndpointEmbedder,
    OnnxEmbedder,
    SentenceTransformerEmbedder,
)
from spacy_peranssumm.retrieval.vectors import Vectors

MODEL = standalone.DEFAULT_MODEL
PROMPT = "Instruct: Find the same problem\nQuery: "
THREADS = load_threads(CORPUS / "test_threads.jsonl")
BANK, QUERIES = THREADS[:6], THREADS[20:23]


def encoder(model, trust_remote_code=False):
    return standalone.Encoder(
        str(model), device=None, batch_size=4, trust_remote_code=trust_remote_code
    )


def script(*arguments):
    command = [sys.executable, standalone.__file__, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture(scope="module")
def bank_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("handover") / "bank.jsonl"
    path.write_text("".join(thread.to_json() + "\n" for thread in BANK), encoding="utf-8-sig")
    return path


@pytest.fixture(scope="module")
def vectors_file(bank_file):
    """Made by a copy of the script, far from its package."""
    copy, path = shutil.copy(standalone.__file__, bank_file.parent), bank_file.with_suffix(".npz")
    command = [sys.executable, "-X", "importtime", copy, "embed", bank_file, "-o", path]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr[-2000:]
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "sentence_transformers" in imported
    assert not imported & {"spacy", "spacy_peranssumm"}
    return path


@pytest.fixture(scope="module")
def url():
    with standalone.embeddings_server(encoder(MODEL), MODEL, 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://{server.server_address[0]}:{server.server_port}/v1"
        server.shutdown()


def neighbours(bank):
    return [(bank.span_examples(t, 3), bank.summary_examples(t, "CAUSE", 3)) for t in QUERIES]


def test_handed_over_vectors_serve_the_endpoint(
    bank_file, vectors_file, url, tmp_path, monkeypatch
):
    monkeypatch.setenv("PERANSSUMM_CACHE", str(tmp_path / "own"))
    expected = neighbours(ExampleBank(BANK, SentenceTransformerEmbedder(query_prompt=PROMPT)))
    monkeypatch.setenv("PERANSSUMM_CACHE", str(tmp_path / "handed"))
    assert peranssumm("index", bank_file, "--vectors", vectors_file).returncode == 0
    indexes = {path: path.stat().st_mtime_ns for path in tmp_path.glob("handed/*/*.npz")}

    assert (
        neighbours(ExampleBank(BANK, EndpointEmbedder(MODEL, url, query_prompt=PROMPT))) == expected
    )
    assert {path: path.stat().st_mtime_ns for path in tmp_path.glob("handed/*/*.npz")} == indexes


def test_the_embed_command_and_the_script_agree(bank_file, vectors_file, tmp_path):
    assert call("embed", bank_file, "-o", tmp_path / "vectors.npz").returncode == 0
    ours, theirs = Vectors.read(tmp_path / "vectors.npz"), Vectors.read(vectors_file)
    assert (ours.identity, list(ours.by_key)) == (theirs.identity, list(theirs.by_key))
    np.testing.assert_allclose(*(list(v.by_key.values()) for v in (ours, theirs)), atol=1e-5)


def test_index_refuses_vectors_that_are_not_the_banks(bank_file, vectors_file):
    other = peranssumm("index", CORPUS / "test_threads.jsonl", "--vectors", vectors_file)
    assert (other.returncode, "have no vector" in other.stderr) == (2, True)
    swapped = peranssumm("index", bank_file, "--vectors", bank_file)
    assert (swapped.returncode, "not a file of vectors" in swapped.stderr) == (2, True)


def test_the_script_refuses_bad_files_in_one_line(bank_file, tmp_path):
    for source, output, words in [
        (bank_file, bank_file, "must end in .npz"),
        (CORPUS / "sample_thread.jsonl", tmp_path / "v.npz", "not labelled threads"),
        (CORPUS / "README.md", tmp_path / "v.npz", "peranssumm convert"),
        (tmp_path / "absent.jsonl", tmp_path / "v.npz", "No such file"),
    ]:
        run = script("embed", source, "-o", output)
        assert (run.returncode, run.stderr.count("\n"), words in run.stderr) == (2, 1, True)
    assert load_threads(bank_file) == BANK


def test_the_server_answers_a_plain_openai_client(url):
    assert url.startswith("http://127.0.0.1:")
    with openai.OpenAI(base_url=url, api_key="none") as client:
        (item,) = client.embeddings.create(model=MODEL, input="gout").data
        with pytest.raises(openai.BadRequestError):
            client.embeddings.create(model=MODEL, input=[[1, 2]])
    assert OnnxEmbedder().embed(["gout"], query=False)[0] @ item.embedding > 0.97
    with pytest.raises(SetupError, match=f"only the model {MODEL}"):
        EndpointEmbedder("another", url).embed(["gout"], query=True)


def test_a_loaded_embedder_pickles_without_its_weights():
    embedder = SentenceTransformerEmbedder(query_prompt="query: ")
    vectors = embedder.embed(["gout"], query=True)
    assert len(pickled := pickle.dumps(embedder)) < 1000
    assert (pickle.loads(pickled).embed(["query: gout"], query=False) == vectors).all()


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    """A tiny model that shares NV-Embed's traits: its type, own code, no prompt in the mean."""
    from transformers import AutoTokenizer, BertConfig, BertModel

    folder = tmp_path_factory.mktemp("stand_in")
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    BertModel(BertConfig(intermediate_size=8, **sizes)).save_pretrained(folder)
    AutoTokenizer.from_pretrained(MODEL, eos_token="[MASK]", padding_side="left").save_pretrained(
        folder
    )
    (folder / "own.py").write_text(
        "from transformers import BertConfig, BertModel\n"
        "class Config(BertConfig): model_type = 'nvembed'\n"
        "class Model(BertModel): config_class = Config\n"
    )
    own_code = {
        "model_type": "nvembed",
        "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"},
    }
    modules = [("", "Transformer"), ("pooling", "Pooling")]
    (folder / "pooling").mkdir()
    for name, content in {
        "config.json": json.loads((folder / "config.json").read_text()) | own_code,
        "pooling/config.json": {"word_embedding_dimension": 8, "include_prompt": False},
        "modules.json": [
            {"name": kind, "path": path, "type": f"sentence_transformers.models.{kind}"}
            for path, kind in modules
        ],
    }.items():
        (folder / name).write_text(json.dumps(content))
    return folder


def test_a_models_own_code_runs_only_when_trusted(stand_in):
    with pytest.raises(SetupError, match="trust-remote-code"):
        SentenceTransformerEmbedder(str(stand_in)).embed(["gout"], query=True)


def test_nv_embed_gets_eos_right_padding_and_its_instruction_apart(stand_in):
    from sentence_transformers import SentenceTransformer

    plain = SentenceTransformer(str(stand_in), device="cpu", trust_remote_code=True)
    expected = [
        plain.encode("gout[MASK]", normalize_embeddings=True),
        plain.encode("sore toe[MASK]", prompt=PROMPT, normalize_embeddings=True),
        plain.encode("a text that is much longer[MASK]", normalize_embeddings=True),
    ]
    texts = ["gout", PROMPT + "sore toe", "a text that is much longer"]
    np.testing.assert_allclose(encoder(stand_in, True).encode_prompted(texts), expected, atol=1e-5)
    assert not np.allclose(
        plain.encode(texts[1] + "[MASK]", normalize_embeddings=True), expected[1], atol=1e-3
    )


def test_the_script_does_not_replace_a_file_of_the_users(bank_file, tmp_path):
    np.savez(theirs := tmp_path / "theirs.npz", scores=[1])
    run = script("embed", bank_file, "-o", theirs)
    assert run.returncode == 2 and "--force" in run.stderr
