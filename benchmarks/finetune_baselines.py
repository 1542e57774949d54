"""A tuned model beside its base under several prompts, and beside the extract, on any threads.

It shows whether the gain is only that of a prompt which suits the base badly.
"""

import argparse
import json
import random
from pathlib import Path

import torch

from spacy_peranssumm.adapt.documents import Document
from spacy_peranssumm.adapt.finetune.base_model import BaseModel
from spacy_peranssumm.adapt.finetune.examples import read_examples
from spacy_peranssumm.adapt.finetune.plan import choose_template
from spacy_peranssumm.adapt.finetune.scores import generate
from spacy_peranssumm.llm.templates import trained_prompts
from spacy_peranssumm.metrics.bootstrap import mean_interval
from spacy_peranssumm.metrics.overlap import pair_rouge, rouge_scores
from spacy_peranssumm.resources import STARTER_BANK
from spacy_peranssumm.summary.extractive import extract_summary

BATCH = 16


def with_examples(template: str) -> str:
    """Puts two references of the same perspective from the bank before the request."""
    bank, _ = read_examples(STARTER_BANK)
    shown = ""
    for label in sorted({str(example.label) for example in bank}):
        two = random.Random(0).sample([e for e in bank if e.label == label], 2)
        text = "".join(f"Passages: {e.text}\nSummary: {e.summary}\n\n" for e in two)
        shown += f'{{% if label == "{label}" %}}Two examples:\n\n{text}{{% endif %}}'
    return shown + template


def summaries(name: str, template: str, examples: list[Document], reply_tokens: int) -> list[str]:
    base = BaseModel(name)
    model = base.load(torch.device("cpu"), torch.float32, [])
    pairs = base.encode(examples, template)
    batches = (pairs[first : first + BATCH] for first in range(0, len(pairs), BATCH))
    return [
        text
        for batch in batches
        for text, _ in generate(model, base.tokenizer, batch, reply_tokens)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tuned", type=Path, help="a folder tuned on threads")
    parser.add_argument("threads", type=Path, help="labelled threads that it has not seen")
    parser.add_argument("--pairs", type=int, default=48, help="how many to draw")
    parser.add_argument("--prompts", default="structured,plain,examples", help="for the base")
    parser.add_argument("--quick", action="store_true", help="two pairs")
    options = parser.parse_args()

    examples = random.Random(0).sample(
        read_examples(options.threads)[0], 2 if options.quick else options.pairs
    )
    examples.sort(key=lambda example: len(example.text))
    references = [example.summary for example in examples]
    prompts = trained_prompts(str(options.tuned))
    if not prompts or not prompts.perspective:
        parser.error("the folder was not made by peranssumm finetune")
    base = json.loads((options.tuned / "stages.json").read_bytes())["recipe"]["model"]["name"]
    templates = {style: choose_template(style, examples) for style in ("structured", "plain")}
    templates["examples"] = with_examples(templates["structured"])

    written = {
        "tuned": summaries(str(options.tuned), prompts.perspective, examples, prompts.max_tokens),
        "extractive": [extract_summary(e.thread, str(e.label)).text for e in examples if e.thread],
    }
    for style in options.prompts.split(","):
        written[f"base, {style}"] = summaries(base, templates[style], examples, prompts.max_tokens)

    print(f"| {len(examples)} pairs | ROUGE-1 | ROUGE-2 | ROUGE-L | Tuned model's lead (95%) |")
    print("|---|---|---|---|---|")
    for name, texts in written.items():
        leads = [
            100 * (pair_rouge(tuned, reference)["ROUGE1"] - pair_rouge(text, reference)["ROUGE1"])
            for tuned, text, reference in zip(written["tuned"], texts, references, strict=True)
        ]
        lead = mean_interval(leads)
        scores = " | ".join(f"{100 * v:.1f}" for v in rouge_scores(texts, references).values())
        shown = (
            "" if name == "tuned" else f"{lead.value:+.1f} ({lead.low:+.1f} to {lead.high:+.1f})"
        )
        print(f"| {name} | {scores} | {shown} |")


if __name__ == "__main__":
    main()
