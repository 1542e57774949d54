import pickle
from itertools import chain

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_peranssumm import SetupError
from spacy_peranssumm.local.tagger import Tagger
from spacy_peranssumm.models.onnx_encoder import OnnxEncoder, pack_windows, worker_count


def test_unit_vectors_follow_meaning():
    vectors = OnnxEncoder().encode(["my head hurts", "I have a headache", "tax forms", ""])
    assert vectors.dtype == np.float32
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert vectors[0] @ vectors[1] > 0.6 > 0.2 > vectors[0] @ vectors[2]
    assert OnnxEncoder().encode([]).shape == (0, 384)


def test_a_vector_depends_on_its_text_alone(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert worker_count() == 3
    among = pickle.loads(pickle.dumps(OnnxEncoder())).encode(["a much longer text " * 9, "ice it"])
    assert np.array_equal(among[1], OnnxEncoder().encode(["ice it"])[0])


def test_the_end_of_a_long_text_is_read():
    start = "the weather was fine " * 127
    kidney, guitar, query = OnnxEncoder().encode(
        [start + "kidney stones hurt. " * 50, start + "guitar strings snap. " * 50, "kidney stones"]
    )
    assert kidney @ query > guitar @ query + 0.05


def test_every_token_of_every_piece_has_a_state():
    tokens = OnnxEncoder(layers=2).read(["ice it", "", "rest " * 700])
    assert tokens.states.shape == (702, 384)
    assert tokens.pieces.tolist() == [0] * 2 + [2] * 700
    assert tokens.offsets[:4] == [(0, 3), (4, 6), (0, 4), (5, 9)]


def test_passages_that_share_a_run_do_not_read_each_other():
    encoder, first, second = (
        Tagger.shipped().encoder,
        "Try ginger tea.",
        "That is a myth, avoid it.",
    )
    alone = encoder.read([second]).states
    apart, joined = encoder.read_all([[[first], [second]], [[first, second]]])
    assert apart.pieces.tolist() == joined.pieces.tolist()
    rounding, context = (
        np.abs(tokens.states[tokens.pieces == 1] - alone).mean() for tokens in (apart, joined)
    )
    assert rounding < context / 2


@given(st.lists(st.integers(0, 300), max_size=8))
def test_windows_lose_no_token(sizes):
    pieces = [list(range(size)) for size in sizes]
    windows = list(pack_windows(pieces))
    assert list(chain(*windows)) == list(chain(*pieces))
    assert all(0 < len(window) <= 128 for window in windows)


def test_a_damaged_model_is_named(tmp_path):
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("cut short")
    with pytest.raises(SetupError, match="damaged"):
        OnnxEncoder(str(tmp_path), "model.onnx").encode(["a"])
