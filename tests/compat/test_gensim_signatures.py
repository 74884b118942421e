import inspect

import gensim.models
import pytest

from vsmcore.compat.gensim import models

MODULES = ["doc2vec", "fasttext", "keyedvectors", "word2vec"]
NAMES = [(module, name) for module in MODULES for name in getattr(models, module).__all__]


def arguments(function):
    named = inspect.signature(function).parameters.values()
    return [(one.name, one.default) for one in named if one.kind is one.POSITIONAL_OR_KEYWORD]


@pytest.mark.parametrize(("module", "name"), NAMES)
def test_arguments_have_the_names_order_and_defaults_of_gensim(module, name):
    theirs, ours = (getattr(getattr(one, module), name) for one in (gensim.models, models))
    assert arguments(ours) == arguments(theirs)
    shared = {member for member in dir(ours) if member[0] != "_" and hasattr(theirs, member)}
    for member in shared - {"save", "load", "count", "index"}:
        if callable(getattr(ours, member)):
            assert arguments(getattr(ours, member)) == arguments(getattr(theirs, member)), member
