"""Tiny models with seeded weights, in the layouts of the AlignScore and SummaC downloads."""

import numpy as np
import pytest


def seeded(network):
    import torch

    random = np.random.default_rng(0)
    for name, tensor in sorted(network.state_dict().items()):
        if "LayerNorm" not in name and "layer_norm" not in name:
            tensor.copy_(torch.from_numpy(random.normal(0, 0.5, tensor.shape)))
    return network


def write_stand_ins(folder):
    import torch
    import transformers

    size = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.RobertaConfig(
        vocab_size=50265,
        num_hidden_layers=2,
        max_position_embeddings=514,
        type_vocab_size=1,
        **size,
    )
    encoder = transformers.RobertaModel(config)
    network = seeded(
        torch.nn.ModuleDict({"base_model": encoder, "tri_layer": torch.nn.Linear(16, 3)})
    )
    unused = {"base_model.embeddings.position_ids": torch.arange(514)[None]}
    checkpoint = {"state_dict": network.state_dict() | unused, "epoch": 3}
    torch.save(checkpoint, folder / "AlignScore-base.ckpt")
    encoder.save_pretrained(folder / "roberta")

    config = transformers.AlbertConfig(
        vocab_size=30000, embedding_size=16, num_hidden_layers=1, num_labels=3, **size
    )
    seeded(transformers.AlbertForSequenceClassification(config)).save_pretrained(folder / "albert")
    for name, tokenizer in [
        ("roberta", "FacebookAI/roberta-base"),
        ("albert", "albert/albert-base-v2"),
    ]:
        transformers.AutoTokenizer.from_pretrained(tokenizer).save_pretrained(folder / name)
    return folder


@pytest.fixture(scope="session")
def stand_ins(tmp_path_factory):
    pytest.importorskip("torch")
    return write_stand_ins(tmp_path_factory.mktemp("stand_ins"))


@pytest.fixture(scope="session")
def summary_pairs():
    """(prediction, reference): they reach abbreviations, line breaks, chunks and every cut."""
    diary = " ".join(f"On day {n} I took {n * 5} mg and slept {n % 9} hours." for n in range(110))
    return [
        (
            "Dr. Lee suggests rest, e.g. a nap at 3 p.m. each day. Drinking water\nhelps too.",
            "Users advise drinking water and napping each day. Dr. Lee suggests they rest.",
        ),
        (
            "The sickness is caused by a big meal. Ok. It can't hurt to see a physician!",
            "A large meal causes the illness; it cannot hurt to see a doctor.",
        ),
        (diary[:620], diary),
        ("the rash came back and " * 120, "The rash came back after the cream ran out. It itched."),
        ("Rest.", "Everyone says to rest the knee for a week."),
    ]
