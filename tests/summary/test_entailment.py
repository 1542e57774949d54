import pickle

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from support.summary_threads import marked_thread

from spacy_peranssumm import SetupError
from spacy_peranssumm.models import onnx_entailment
from spacy_peranssumm.models.bert import unpacked
from spacy_peranssumm.models.entailment import Entailment
from spacy_peranssumm.models.hub import model_file
from spacy_peranssumm.summary.check.judge import marked_pair
from spacy_peranssumm.summary.check.source import Source
from spacy_peranssumm.summary.grounding import Grounder

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit.script` is:DeprecationWarning")

MODEL = "cross-encoder/nli-deberta-v3-xsmall"


def test_the_shipped_graph_computes_nearly_what_transformers_does():
    from transformers import AutoModel

    changes = unpacked(onnx_entailment.CHANGES.read_bytes())
    network = AutoModel.from_pretrained(model_file(MODEL, "config.json").parent)
    for name, weight in network.named_parameters(prefix="deberta"):
        factors = [
            changes.get(name + p, 0) * changes.get(f"{name}{p}_scale", 0) for p in ("_up", "_down")
        ]
        weight.data += torch.tensor(np.dot(*factors) + changes.get(name, 0))
    marks = []
    network.embeddings.register_forward_hook(lambda _, __, vectors: vectors + marks[-1])

    for times in (1, 12, 60):
        said = "The rash cleared up after a week of İstanbul's cream 😀. " * times
        pair = marked_pair("The rash got worse.", "", said, Source(marked_thread(said), "CAUSE"))
        tokens = onnx_entailment.pair_tokens(MODEL, *pair)
        marks.append(torch.tensor(changes["kinds.weight"][tokens.kinds]))
        with torch.no_grad():
            states = network(torch.tensor(tokens.ids)[None]).last_hidden_state[0].numpy()
        exact = (states @ changes["head.weight"][1] + changes["head.bias"][1])[-6:-1]
        _, ours = onnx_entailment.score_characters(MODEL, *pair)
        assert ours[np.isfinite(ours)] == pytest.approx(exact, abs=1.5)


@pytest.mark.parametrize("is_copy", [True, False])
def test_a_model_in_a_folder_checks_summaries(tmp_path, is_copy):
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json"):
        (tmp_path / name).symlink_to(model_file(MODEL, name))
    weights = load_file(model_file(MODEL, "model.safetensors"))
    weights["classifier.weight"] *= 1 if is_copy else 1.01
    save_file(weights, tmp_path / "model.safetensors", {"format": "pt"})
    assert onnx_entailment.is_default_model(str(tmp_path)) == is_copy

    thread = marked_thread("Ginger tea settles the stomach.")
    text = "Ginger tea upsets the stomach. Ginger tea calms the stomach."
    grounder = pickle.loads(pickle.dumps(Grounder(str(tmp_path))))
    assert [one.supported for one in grounder.check(text, thread, "SUGGESTION")] == [False, True]


def test_a_folder_without_a_model_is_a_setup_error(tmp_path):
    with pytest.raises(SetupError, match="could not load the model"):
        Entailment(str(tmp_path)).contradiction("a", "b")
