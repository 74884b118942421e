"""One pair that is far longer than the others does no harm."""

import warnings

import numpy as np
import pytest

import vsmcore as vsm
from tests.joint.examples import CPU, SEEN, pictured, said
from tests.lm.examples import weights_of
from vsmcore.joint import texts

SOURCES = said(SEEN[:60], "de")
TARGETS = said(SEEN[:60], "en")
LONG = "en1 de2 other " * 100


def small(**settings):
    return vsm.ConditionalLM(**{"dim": 4, "source_dim": 4, "epochs": 1} | CPU | settings)


def inserted(lines, line):
    return [*lines[:9], line, *lines[9:]]


def assert_same_weights(model, other):
    np.testing.assert_equal(weights_of(model), weights_of(other))


@pytest.mark.parametrize(("source", "target"), [(LONG, LONG), (LONG, "en1"), ("de1", LONG)])
def test_the_model_is_as_if_the_pair_were_not_there(source, target):
    with pytest.warns(UserWarning, match="1 pairs .* usual length are left out, from line 10"):
        model = small().fit(inserted(SOURCES, source), inserted(TARGETS, target))
    assert_same_weights(model, small().fit(SOURCES, TARGETS))
    assert np.isfinite(model.score(source, target))


def test_with_vectors_as_sources_and_a_blank_target():
    vectors = pictured(SEEN[:60])
    with pytest.warns(UserWarning, match="left out"):
        model = small().fit(np.insert(vectors, 9, 1, axis=0), inserted([*TARGETS[:-1], ""], LONG))
    assert_same_weights(model, small().fit(vectors[:-1], TARGETS[:-1]))


def test_pairs_that_are_all_long_stay():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert not texts.overlong_pairs(np.arange(4), np.array([900, 5000, 400, 2])).any()


@pytest.mark.filterwarnings("ignore:.*left out")
@pytest.mark.parametrize("was_kept", [False, True])
def test_a_checkpoint_resumes_with_the_pairs_that_it_had(was_kept, monkeypatch, tmp_path):
    def stop(model, epoch):
        raise StopIteration

    data = inserted(SOURCES, LONG), inserted(TARGETS, LONG)
    with monkeypatch.context() as earlier_release:
        if was_kept:
            earlier_release.setattr(texts, "_ALWAYS_KEPT_TOKENS", 10**9)
        whole = small(epochs=2).fit(*data)
        small(epochs=2).fit(*data, checkpoint=tmp_path / "run.vsm", callbacks=[stop])
    resumed = small(epochs=2).fit(*data, checkpoint=tmp_path / "run.vsm", resume=True)
    assert_same_weights(resumed, whole)
