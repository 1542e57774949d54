"""Rewrites the shipped NLI graph: `python -m spacy_peranssumm.models.export_entailment`."""

import gzip
import io

import onnx
import torch
from transformers import AutoModelForSequenceClassification

from .names import ENTAILMENT_MODEL
from .onnx_entailment import GRAPH


def weightless_graph() -> bytes:
    network = AutoModelForSequenceClassification.from_pretrained(ENTAILMENT_MODEL).eval()
    exported = io.BytesIO()
    torch.onnx.export(
        network,
        (torch.ones((1, 8), dtype=torch.long),),
        exported,
        input_names=["input_ids"],
        dynamic_axes={"input_ids": {1: "tokens"}},
        opset_version=17,
        dynamo=False,
        do_constant_folding=False,  # Keeps each weight under its name in the checkpoint.
    )
    model = onnx.load_model_from_string(exported.getvalue())
    for tensor in model.graph.initializer:
        onnx.external_data_helper.set_external_data(tensor, "model.safetensors")
        tensor.ClearField("raw_data")
    return model.SerializeToString()


if __name__ == "__main__":
    GRAPH.write_bytes(gzip.compress(weightless_graph(), mtime=0))
    print(f"Wrote {GRAPH}.")
