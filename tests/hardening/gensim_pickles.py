"""Damaged pickles of gensim's, and the array files beside them."""

import copy
import functools
from pathlib import Path

import numpy as np

import vsmcore as vsm
from vsmcore.cli.app import app
from vsmcore.compat import gensim as ours

TEXT = [line.split() for line in ["the cat sat", "a dog sat on the café", "the cat ran"] * 2]
OLD_FILES = [
    "old_w2v_models/w2v_3.4.0.mdl",
    "old_d2v_models/d2v_3.4.0.mdl",
    "compatible-hash-true.model",
    "phrases-3.6.0.model",
    "phraser-3.6.0.model",
]
WRONG_VALUES = [None, [], {}, (), "", "text", b"\xff", True, 0, -1, 1.5, np.nan, 2**31, 10**400]
WRONG_VALUES += [np.zeros(0), np.zeros((2, 2)), np.array(["a"]), np.array([None]), [[]], {1: 2}]


@functools.cache
def sound_models():
    from gensim import models

    small = {"vector_size": 2, "min_count": 1, "workers": 1, "epochs": 1, "sample": 0}
    tagged = [models.doc2vec.TaggedDocument(one, [at, "all"]) for at, one in enumerate(TEXT)]
    trained = [
        models.Word2Vec(TEXT, hs=1, negative=0, **small),
        models.FastText(TEXT, bucket=5, **small),
        models.Doc2Vec(tagged, **small),
    ]
    for model in trained:  # Nothing may depend on the clock, and the generator would be most of it.
        model.total_train_time = 0
        model.random = None
    phrases = models.Phrases(TEXT, min_count=1, threshold=0.1)
    everything = [*trained, trained[0].wv, trained[1].wv, phrases, phrases.freeze()]
    for model in everything:
        model.lifecycle_events = None
    return everything


def damage_attribute(owner, chance):
    """Replaces some value, at any depth."""
    held = owner if isinstance(owner, dict | list) else vars(owner)
    place = chance.choice(list(held) if isinstance(held, dict) else range(len(held)))
    inner = held[place]
    is_container = isinstance(inner, dict | list) or hasattr(inner, "key_to_index")
    if is_container and inner and chance.random() < 0.8:
        damage_attribute(inner, chance)
    elif isinstance(inner, np.ndarray) and inner.size and chance.random() < 0.5:
        held[place] = chance.choice([inner[:-1], inner.T, inner * 99, inner.astype(object)])
    else:
        held[place] = chance.choice(WRONG_VALUES)


def write(path, chance, ways_to_damage):
    from gensim.test.utils import datapath
    from gensim.utils import SaveLoad

    for stale in path.parent.glob(f"{path.name}*"):
        stale.unlink()
    if chance.random() < 0.25 and path.suffix != ".gz":
        path.write_bytes(Path(datapath(chance.choice(OLD_FILES))).read_bytes())
    else:
        model = copy.deepcopy(chance.choice(sound_models()))
        is_wrong = chance.random() < 0.5
        if is_wrong:
            damage_attribute(model, chance)
        limit = chance.choice([1, 10**6])
        SaveLoad._smart_save(model, str(path), None, limit, (), chance.choice([2, 4, 5]))
        if is_wrong:
            return
    beside = sorted(path.parent.glob(f"{path.name}.*"))
    file = chance.choice(beside) if beside and chance.random() < 0.4 else path
    file.write_bytes(chance.choice(ways_to_damage)(file.read_bytes(), chance))


def use(path):
    target = path.with_name("converted.vsm")
    app.main(["convert", str(path), str(target)], standalone_mode=False)
    held = vsm.load(target)
    if isinstance(held, ours.models.phrases.FrozenPhrases | ours.models.Phrases):
        list(held[TEXT])
        return
    model = ours.KeyedVectors.load(path)
    words = getattr(model, "wv", model)
    if "cat" in words.key_to_index:
        words.most_similar("cat")
    if not isinstance(model, ours.Word2Vec):
        return
    model.workers = 1
    if isinstance(model, ours.models.Doc2Vec):
        model.infer_vector(TEXT[0], epochs=1)
        model.train([ours.models.doc2vec.TaggedDocument(TEXT[0], [0])], epochs=1)
    else:
        model.train(TEXT, epochs=1)
