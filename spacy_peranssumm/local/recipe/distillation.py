"""Tunes large encoders on the labels, then has a small one imitate them on far more text."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import torch
from tokenizers import Tokenizer

from ...models.bert import Weights, onnx_word_vectors, read_checkpoint
from ...models.hub import model_file
from ...models.onnx_encoder import OnnxEncoder
from .batches import Batch, batches
from .network import DEVICE, Exercise, Network, exercises, fit, in_parallel, on_device, tokenizer_of
from .syllabus import Syllabus
from .variations import Variations

Say = Callable[[str], None]

TEACHER_MODEL, TEACHER_LAYERS = "FacebookAI/roberta-large", 24
STUDENT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"

_TEACHERS, _TEACHER_EPOCHS, _TEACHER_BATCH = 2, 4, 6144
_TEACHER_SHARES = {"outcomes by people": 0.4, "invented spans": 0.6, "worth": 0.7}
_ROUNDS, _TEXTS_A_ROUND = 120, 6000
_STUDENT_EPOCHS, _STUDENT_BATCH = 6, 16384
_LAYERS, _HEADS, _NEURONS = 5, 8, 768
_HEAD_WIDTH = 32
_NEIGHBOURS = 12


def train_teachers(syllabus: Syllabus, say: Say) -> Iterator[Network]:
    weights = dict(read_checkpoint(model_file(TEACHER_MODEL, "model.safetensors"), TEACHER_LAYERS))
    lessons = syllabus.epochs(_TEACHER_EPOCHS, _TEACHER_SHARES)
    epochs = exercises(lessons, TEACHER_MODEL, _TEACHER_BATCH)
    for seed in range(_TEACHERS):
        torch.manual_seed(seed)
        teacher = Network(weights, TEACHER_MODEL)
        fit(teacher, epochs, 4e-5, say)
        yield teacher


def taught(teachers: Sequence[Network], syllabus: Syllabus) -> Iterator[Exercise]:
    """The teachers take turns, so the student learns their mean for the price of one."""
    variations = Variations(syllabus.texts, syllabus.things, _similar_words())
    prepare = partial(_round, variations, teachers[0].tokenizer, tokenizer_of(STUDENT_MODEL))
    for number, (read, asked, links) in enumerate(in_parallel(prepare, _ROUNDS)):
        teacher = teachers[number % len(teachers)]
        answers = torch.cat([teacher.predict(batch) for batch in list(map(on_device, read))])
        for batch, rows in zip(asked, links, strict=True):
            yield on_device(batch), answers[torch.tensor(rows, device=DEVICE)]


def train_student(examples: Sequence[Exercise], samples: Sequence[str], say: Say) -> Weights:
    """It starts as a hub model's first layers, cut down to the heads and neurons that add most."""
    torch.manual_seed(0)
    weights = dict(read_checkpoint(model_file(STUDENT_MODEL, "model.safetensors"), _LAYERS))
    weights["words"] = _word_vectors()
    peaks = Network(weights, STUDENT_MODEL).input_peaks(samples)
    for layer in range(_LAYERS):
        _prune(weights, peaks, f"{layer}/qkv", f"{layer}/mix", _HEADS, _HEAD_WIDTH)
        _prune(weights, peaks, f"{layer}/widen", f"{layer}/narrow", _NEURONS, 1)
    student = Network(weights, STUDENT_MODEL, noise=0.0)
    fit(student, [examples] * _STUDENT_EPOCHS, 4e-4, say)
    arrays = student.arrays()
    for name, peak in student.input_peaks(samples).items():
        arrays[f"{name}_damping"] = np.maximum(peak / np.median(peak), 1) ** -0.75
    return arrays


def _prune(
    weights: Weights, peaks: Weights, first: str, second: str, count: int, size: int
) -> None:
    """Keeps `count` groups of `size` of the numbers that one matrix hands to the next."""
    effects = peaks[second] * np.linalg.norm(weights[second], axis=0)
    groups = np.argsort(-effects.reshape(-1, size).sum(1))[:count]
    kept = np.isin(np.arange(len(effects)) // size, groups)
    weights[second] = weights[second][:, kept].copy()
    for name in (first, f"{first}_bias"):
        weights[name] = weights[name][np.resize(kept, len(weights[name]))]


def _round(
    variations: Variations, teacher: Tokenizer, student: Tokenizer, seed: int
) -> tuple[list[Batch], list[Batch], list[np.ndarray]]:
    """New texts as each network reads them, and for each student token its teacher token."""
    chance = random.Random(seed)
    texts = variations.draw(_TEXTS_A_ROUND, chance)
    read, asked = (list(batches(t, texts, _STUDENT_BATCH, chance)) for t in (teacher, student))
    places = np.concatenate([batch.places for batch in read])
    order = places.argsort(kind="stable")
    found = [np.searchsorted(places, batch.places, sorter=order) for batch in asked]
    return read, asked, [order.take(rows, mode="clip") for rows in found]


def _word_vectors() -> np.ndarray:
    """The tagger takes its word vectors from the hub's int8 file, so it learns with those."""
    table = onnx_word_vectors(model_file(*OnnxEncoder().hub_files()[0]))
    return (table["words"] * table["words_scale"][:, None]).astype(np.float32)


def _similar_words() -> dict[str, list[str]]:
    vocabulary = tokenizer_of(STUDENT_MODEL).get_vocab()
    words = sorted(word for word in vocabulary if word.isascii() and word.isalpha() and word[3:])
    vectors = torch.tensor(_word_vectors()[[vocabulary[word] for word in words]], device=DEVICE)
    vectors = torch.nn.functional.normalize(vectors - vectors.mean(0))
    nearest = torch.cat(
        [(part @ vectors.T).topk(_NEIGHBOURS + 1)[1] for part in vectors.split(2048)]
    )
    return {w: [words[i] for i in row[1:]] for w, row in zip(words, nearest.tolist(), strict=True)}
