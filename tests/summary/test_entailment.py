import json
import pickle

import pytest
from support.summary_threads import marked_thread

from spacy_peranssumm.errors import SetupError
from spacy_peranssumm.models.entailment import Entailment
from spacy_peranssumm.models.hub import model_file
from spacy_peranssumm.models.onnx_entailment import OnnxEntailment, fits_graph
from spacy_peranssumm.summary.grounding import Grounder

pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit.script` is:DeprecationWarning")

MODEL = "cross-encoder/nli-deberta-v3-xsmall"


def test_probabilities_follow_the_order_of_the_pairs():
    entailment = pickle.loads(pickle.dumps(Entailment(MODEL)))
    premise = "The rash cleared up after a week of using the cream."
    pairs = [(premise, "The rash never went away at any time."), (premise, "The rash healed.")]
    assert (entailment.probabilities(pairs) > 0.5).tolist() == [False, True]
    assert (entailment.probabilities(pairs, "contradiction") > 0.5).tolist() == [True, False]
    assert entailment.probabilities([]).shape == (0,)


def test_the_shipped_graph_computes_what_transformers_does():
    said = "The rash cleared up after a week of İstanbul's cream 😀. "
    pairs = [(said * times, "The rash healed.") for times in (1, 12, 60)]
    pairs.append(("Ginger tea settles the stomach.", "Ginger tea upsets the stomach."))
    for relation in ("entailment", "contradiction"):
        expected = Entailment(MODEL).probabilities(pairs, relation)
        assert OnnxEntailment().probabilities(pairs, relation) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("is_copy", [True, False])
def test_a_model_in_a_folder_checks_summaries(tmp_path, is_copy):
    for name in ("model.safetensors", "tokenizer.json", "tokenizer_config.json"):
        (tmp_path / name).symlink_to(model_file(MODEL, name))
    config = json.loads(model_file(MODEL, "config.json").read_bytes())
    if not is_copy:
        config["id2label"] = {index: name.upper() for index, name in config["id2label"].items()}
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert fits_graph(str(tmp_path)) == is_copy

    thread = marked_thread("Ginger tea settles the stomach.")
    text = "Ginger tea upsets the stomach. Ginger tea calms the stomach."
    verdicts = Grounder(str(tmp_path)).check(text, thread, "SUGGESTION")
    assert [verdict.reason for verdict in verdicts] == ["the spans contradict this", ""]


def test_a_folder_without_a_model_is_a_setup_error(tmp_path):
    with pytest.raises(SetupError, match="could not load the entailment model"):
        Entailment(str(tmp_path)).probabilities([("a", "b")])
