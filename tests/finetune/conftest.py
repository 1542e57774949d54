"""A tiny chat model with seeded weights, and threads so regular that it can learn from them."""

import json
import random
from pathlib import Path
from types import SimpleNamespace

import pytest

CHAT_TEMPLATE = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)
AILMENTS = "cough rash fever cramp blister headache sprain burn sting bruise".split()
PLACES = "night work school home".split()
REMEDIES = "rest honey ice water sleep tea".split()

RECIPE = """
extends = "cpu"
[model]
name = {model}
prompt = "plain"
[run]
checkpoint_seconds = 0
[validation]
faithfulness_model = {nli}
[stage1]
learning_rate = 1e-2
batch_size = 8
epochs = 4
[stage2]
batch_size = 4
learning_rate = 1e-3
longest_share = 0.3
[reinforcement]
learning_rate = 2e-2
steps = 4
validate_every = 2
rollouts = 4
"""


def write_threads(path, ailments):
    chooser, lines = random.Random(0), []
    for ailment in ailments:
        for place in PLACES:
            remedies = " and ".join(chooser.sample(REMEDIES, chooser.randint(1, 3)))
            advice, story = f"You should try {remedies}", f"I once had a {ailment} for a week"
            thread = {
                # The control token in a user's text must stay text.
                "question": f"What helps a {ailment} at {place}? <|end|>",
                "answers": [f"{advice}.", f"{story}."],
                "spans": [
                    {"answer": 0, "start": 0, "end": len(advice), "label": "SUGGESTION"},
                    {"answer": 1, "start": 0, "end": len(story), "label": "EXPERIENCE"},
                ],
                "summaries": {
                    "SUGGESTION": f"It is suggested to try {remedies}.",
                    "EXPERIENCE": f"One person had a {ailment} for a week.",
                },
            }
            lines.append(json.dumps(thread))
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def write_models(folder, texts):
    import tokenizers
    import torch
    import transformers

    pieces = tokenizers.ByteLevelBPETokenizer()
    special = ["<|eos|>", "<|start|>", "<|end|>"]
    pieces.train_from_iterator(texts * 2, 520, show_progress=False, special_tokens=special)
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=pieces._tokenizer, eos_token="<|eos|>", pad_token="<|eos|>"
    )
    size = {"vocab_size": len(tokenizer), "hidden_size": 64, "intermediate_size": 96}
    size |= {"num_attention_heads": 2, "pad_token_id": 0}
    torch.manual_seed(0)
    labels = dict(enumerate(["contradiction", "entailment", "neutral"]))
    nli = transformers.BertConfig(num_hidden_layers=1, id2label=labels, **size)
    transformers.BertForSequenceClassification(nli).save_pretrained(folder / "nli")
    tokenizer.save_pretrained(folder / "nli")

    config = transformers.LlamaConfig(
        num_hidden_layers=2, bos_token_id=None, eos_token_id=0, **size
    )
    model = transformers.LlamaForCausalLM(config)
    # No adapter reaches the output layer, so it must be able to give sharp choices as it is.
    torch.nn.init.normal_(model.lm_head.weight, std=0.2)
    model.save_pretrained(folder / "base")
    tokenizer.chat_template = CHAT_TEMPLATE
    tokenizer.save_pretrained(folder / "base")


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    pytest.importorskip("trl")
    from spacy_peranssumm.adapt import finetune

    folder = tmp_path_factory.mktemp("tiny")
    threads = write_threads(folder / "threads.jsonl", AILMENTS[:8])
    test = write_threads(folder / "test.jsonl", AILMENTS[8:])
    records = [json.loads(line) for line in threads.read_text().splitlines()]
    texts = [t for r in records for t in (r["question"], *r["answers"], *r["summaries"].values())]
    prompts = Path(finetune.__file__).with_name("prompts").glob("*_plain.jinja")
    write_models(folder, texts + [prompt.read_text() for prompt in sorted(prompts)])
    recipe = folder / "recipe.toml"
    names = {"model": folder / "base", "nli": folder / "nli"}
    recipe.write_text(RECIPE.format(**{k: json.dumps(str(v)) for k, v in names.items()}))
    return SimpleNamespace(base=folder / "base", threads=threads, test=test, recipe=recipe)


@pytest.fixture(scope="session")
def start(tiny):
    """Plans a run of the tiny recipe. Settings are spelled as in stage1__epochs=2."""
    from spacy_peranssumm.adapt.finetune.recipe import load_recipe
    from spacy_peranssumm.adapt.finetune.run import TuningRun

    def start(output, pairs=tiny.threads, *, test=None, say=print, **settings):
        overrides = {key.replace("__", "."): value for key, value in settings.items()}
        return TuningRun(pairs, output, load_recipe(tiny.recipe, overrides), test=test, say=say)

    return start


@pytest.fixture(scope="session")
def tuned(tiny, start, tmp_path_factory):
    """One whole run, with what its trainers were given and what they left behind."""
    import trl

    from spacy_peranssumm.adapt.finetune.folder import Checkpoint
    from spacy_peranssumm.adapt.finetune.trainers import StageRun

    seen = SimpleNamespace(trainers={}, checkpoints={}, batches=[], rollout_prompts=[], pings=[])
    train, loss = StageRun.train, trl.SFTTrainer.compute_loss
    roll_out = trl.GRPOTrainer._generate_single_turn

    def watched_train(run, trainer):
        train(run, trainer)
        seen.trainers[run.stage.name] = trainer
        seen.checkpoints[run.stage.name] = Checkpoint.load(run.checkpoint_path)

    def watched_loss(trainer, model, inputs, **options):
        seen.batches.append(dict(inputs))
        return loss(trainer, model, inputs, **options)

    def watched_roll_out(trainer, prompt_ids, *rest):
        seen.rollout_prompts += prompt_ids
        return roll_out(trainer, prompt_ids, *rest)

    seen.folder = tmp_path_factory.mktemp("tuned") / "model"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(StageRun, "train", watched_train)
        patch.setattr(trl.SFTTrainer, "compute_loss", watched_loss)
        patch.setattr(trl.GRPOTrainer, "_generate_single_turn", watched_roll_out)
        patch.delenv("CI", raising=False)
        patch.setattr(
            "huggingface_hub.utils._telemetry._start_telemetry_thread", lambda: seen.pings.append(1)
        )
        seen.run = start(seen.folder, test=tiny.test)
        seen.report = seen.run.finish(price=2.0)
    return seen
