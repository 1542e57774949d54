import pickle

import pytest
from support.summary_threads import marked_thread

from spacy_peranssumm.errors import SetupError
from spacy_peranssumm.models.entailment import Entailment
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


def test_the_model_finds_a_contradiction_that_the_rules_miss():
    thread = marked_thread("Ginger tea settles the stomach. Sip it slowly.")
    text = "Ginger tea upsets the stomach. It should be sipped slowly."
    supported = [
        [verdict.supported for verdict in grounder.check(text, thread, "SUGGESTION")]
        for grounder in (Grounder(), Grounder(MODEL))
    ]
    assert supported == [[True, True], [False, True]]


def test_a_folder_without_a_model_is_a_setup_error(tmp_path):
    with pytest.raises(SetupError, match="could not load the entailment model"):
        Entailment(str(tmp_path)).probabilities([("a", "b")])
