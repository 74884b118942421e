"""Moving state between gensim's models and vsmcore's, through their public attributes."""

import copy
import numbers

import numpy as np

TABLE_PARTS = ["index_to_key", "key_to_index", "vectors", "expandos"]
TABLE_PARTS += ["vectors_vocab", "vectors_ngrams", "vectors_lockf"]


def copy_state(source, target):
    """The words, the tags and the weights. Returns `target`."""
    for owner, other, names in _parts(source, target):
        for name in names:
            setattr(other, name, copy.deepcopy(getattr(owner, name)))
    return target


def assert_same_state(found, wanted):
    assert type(found) is type(wanted)
    for owner, other, names in _parts(wanted, found):
        for name, value in vars(owner).items():
            if isinstance(value, numbers.Number | str) or name in names:
                np.testing.assert_equal(_plain(getattr(other, name)), _plain(value), name)


def _plain(value):
    """Arrays of arrays cannot be compared as they are."""
    if isinstance(value, dict):
        return {name: _plain(one) for name, one in value.items()}
    return list(value) if getattr(value, "dtype", None) == np.dtype(object) else value


def _parts(source, target):
    yield source, target, [name for name in ("syn1", "syn1neg") if hasattr(source, name)]
    for table in ("wv", "dv"):
        if (owner := getattr(source, table, None)) is not None:
            names = [name for name in TABLE_PARTS if hasattr(owner, name)]
            yield owner, getattr(target, table), names
