"""Small labelled files, and models that fastText itself has trained on them."""

import random

import fasttext
import numpy as np

TOPICS = {
    "pets": ["cat", "dog", "purrs", "barks", "kitten"],
    "food": ["café", "bread", "soup", "寿司", "salty"],
    "sea": ["whale", "ship", "waves", "море", "salty"],
}
TEXTS = ["the cat purrs", "cafés and 寿司", "", " w1\tship\0w2 ", "__label__sea dog __label__new"]
# Each of ten threads starts a tenth of fastText's matrix. With fewer, the rest is left unset.
SMALL = {"dim": 8, "bucket": 500, "thread": 11, "verbose": 0}


def write_labelled(path, n_lines=300, seed=0, prefix="__label__"):
    chance = random.Random(seed)
    lines = []
    for _ in range(n_lines):
        topics = sorted(set(chance.choices(list(TOPICS), [5, 3, 2], k=chance.choice([1, 1, 2]))))
        words = [chance.choice(TOPICS[topic]) for topic in topics for _ in range(3)]
        words += [f"w{chance.randrange(400)}" for _ in range(3)]
        lines.append(" ".join([*(prefix + topic for topic in topics), *words]))
    path.write_text("\n".join([*lines, "", "no label", ""]), encoding="utf-8")
    return str(path)


def make_repeatable(model):
    """Gives seeded weights to a classifier whose probabilities come from a table of sigmoids.

    fastText's threads race, so its weights differ in every run. Now and then a score would lie so
    near the edge of one of the table's steps that rounding chose the step.
    """
    if model.f.getArgs().loss.name in ("ns", "ova"):
        chance = np.random.default_rng(0)
        shapes = model.get_input_matrix().shape, model.get_output_matrix().shape
        model.set_matrices(*(chance.standard_normal(shape, np.float32) for shape in shapes))


def trained_by_fasttext(folder, supervised=True, quantizing=None, **settings):
    """The model, and its file."""
    train = fasttext.train_supervised if supervised else fasttext.train_unsupervised
    model = train(write_labelled(folder / "train.txt"), **SMALL | {"lr": 0.5} | settings)
    if supervised:
        make_repeatable(model)
    if quantizing is not None:
        model.quantize(**quantizing)
    model.save_model(path := str(folder / "theirs.bin"))
    return model, path
