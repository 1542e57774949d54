import json
import pickle

import pytest
from scipy.special import softmax
from support.summary_threads import marked_thread

from spacy_peranssumm import SetupError
from spacy_peranssumm.models.entailment import Entailment
from spacy_peranssumm.models.hub import model_file
from spacy_peranssumm.models.onnx_entailment import fits_graph, read_pair
from spacy_peranssumm.summary.grounding import Grounder

pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit.script` is:DeprecationWarning")

MODEL = "cross-encoder/nli-deberta-v3-xsmall"


def test_the_shipped_graph_computes_nearly_what_transformers_does():
    said = "The rash cleared up after a week of İstanbul's cream 😀. "
    pairs = [(said * times, "The rash healed.") for times in (1, 12, 60)]
    pairs.append(("Ginger tea settles the stomach.", "Ginger tea upsets the stomach."))
    exact = pickle.loads(pickle.dumps(Entailment(MODEL)))
    for pair in pairs:
        chances = softmax(read_pair(MODEL, *pair).logits)
        assert chances[0] == pytest.approx(exact.contradiction(*pair), abs=0.05)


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
    assert [verdict.supported for verdict in verdicts] == [False, True]


def test_a_folder_without_a_model_is_a_setup_error(tmp_path):
    with pytest.raises(SetupError, match="could not load the model"):
        Entailment(str(tmp_path)).contradiction("a", "b")
