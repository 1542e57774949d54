import pickle

import pytest
from support.summary_threads import marked_thread

from spacy_peranssumm.errors import SetupError
from spacy_peranssumm.models.entailment import Entailment
from spacy_peranssumm.models.onnx_entailment import OnnxEntailment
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


def test_a_model_of_the_users_own_checks_summaries(tmp_path):
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    for kind in (AutoTokenizer, AutoModelForSequenceClassification):
        kind.from_pretrained(MODEL).save_pretrained(tmp_path)
    thread = marked_thread("Ginger tea settles the stomach.")
    [verdict] = Grounder(str(tmp_path)).check(
        "Ginger tea upsets the stomach.", thread, "SUGGESTION"
    )
    assert verdict.reason == "the spans contradict this"


def test_a_folder_without_a_model_is_a_setup_error(tmp_path):
    with pytest.raises(SetupError, match="could not load the entailment model"):
        Entailment(str(tmp_path)).probabilities([("a", "b")])
