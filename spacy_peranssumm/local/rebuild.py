"""Rebuilds the shipped weights: `spacy project assets --extra`, then `project run weights`."""

import argparse
from pathlib import Path

from ..models.pretrained import require_models
from .stances import STANCE_WEIGHTS
from .tagger import SHIPPED_WEIGHTS


def rebuild(assets: Path) -> None:
    require_models("Rebuilding the weights")
    from .recipe import distillation, last_layers, stance_model
    from .recipe.syllabus import Syllabus

    syllabus = Syllabus.read(assets)
    print("Training the teachers.")
    teachers = list(distillation.train_teachers(syllabus, print))
    print("The teachers read the student's texts.")
    examples = list(distillation.taught(teachers, syllabus))
    print("Training the student.")
    student = distillation.train_student(examples, syllabus.samples(), print)
    print("Fitting the last layers.")
    last_layers.as_tagger(student, syllabus).save(SHIPPED_WEIGHTS)
    print("Training the stance model.")
    STANCE_WEIGHTS.write_bytes(stance_model.stance_weights(syllabus, print))
    print(f"Wrote {SHIPPED_WEIGHTS} and {STANCE_WEIGHTS}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assets", type=Path, nargs="?", default=Path("assets"))
    rebuild(parser.parse_args().assets)
