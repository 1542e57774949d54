"""`peranssumm finetune`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..dependencies import require
from .console import say
from .options import Force


def command(
    pairs: Annotated[Path, Argument(help="Labelled threads, or document and summary pairs.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="The model folder to write.")
    ],
    model: Annotated[
        str | None,
        Option(metavar="NAME", help="A Hugging Face model or folder. Default: the recipe's."),
    ] = None,
    recipe: Annotated[
        str, Option(metavar="NAME_OR_PATH", help="cpu, paper, smoke, or a TOML file.")
    ] = "cpu",
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Override a setting: stage1.epochs=2."),
    ] = None,
    test: Annotated[
        Path | None, Option(help="Held-out data to score each stage on. It chooses nothing.")
    ] = None,
    price: Annotated[
        float | None, Option(min=0, help="The price of one GPU or machine for an hour.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show the plan and check that it fits; train nothing.")
    ] = False,
    restart: Annotated[bool, Option("--restart", help="Discard the earlier run in DIR.")] = False,
    force: Force = False,
) -> None:
    for module in ("torch", "trl", "peft", "matplotlib"):
        require(module, extra="finetune", purpose="Fine-tuning")
    from ..adapt.finetune.recipe import load_recipe
    from ..annotator import parse_setting

    overrides = dict(map(parse_setting, settings or ())) | ({"model.name": model} if model else {})
    chosen = load_recipe(recipe, overrides)

    from ..adapt.finetune.display import closing_lines, score_tables
    from ..adapt.finetune.run import TuningRun

    run = TuningRun(pairs, output, chosen, test=test, force=force, say=say)
    if dry_run:
        say(f"The run fits the {run.machine.name}. Nothing was trained or written.")
        return
    report = run.finish(restart=restart, price=price)
    if run.is_main:
        print(score_tables(report))
        for line in closing_lines(report):
            say(line)
        say(f"Use the model with --model {output}.")
