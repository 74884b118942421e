import numpy as np
import pytest

import vsmcore as vsm
from tests.samples import topic_purity
from vsmcore.backend import cpu, crowding


@pytest.fixture(autouse=True)
def crowded(monkeypatch):
    """Full rounds on a small corpus, and as many threads as are asked for."""
    monkeypatch.setattr(crowding, "ROUNDS_PER_EPOCH", 2)
    monkeypatch.setattr(cpu, "allowed_cores", lambda: 8)


def model(**settings):
    return vsm.Word2Vec(dim=20, epochs=8, sample=0, deterministic=True, **settings)


@pytest.mark.parametrize(
    "settings",
    [{}, {"architecture": "cbow"}, {"loss": "hs"}, {"loss": "nce"}, {"subwords": (2, 3)}],
    ids=str,
)
def test_any_number_of_threads_gives_the_same_bits(topics, settings):
    first, *others = (model(threads=n, **settings).fit(topics) for n in (1, 2, 5))
    assert topic_purity(first.vectors) > 0.95
    for other in others:
        np.testing.assert_array_equal(other.vectors.matrix, first.vectors.matrix)
        assert [one.loss for one in other.history] == [one.loss for one in first.history]


def test_a_resumed_run_gives_the_same_bits(topics, tmp_path):
    def stop(_, epoch):
        if epoch.number == 3:
            raise StopIteration

    model(threads=2).fit(topics, checkpoint=tmp_path / "run.vsm", callbacks=[stop])
    resumed = model(threads=3).fit(topics, checkpoint=tmp_path / "run.vsm", resume=True)
    np.testing.assert_array_equal(resumed.vectors.matrix, model().fit(topics).vectors.matrix)


def test_it_is_refused_on_a_gpu(topics):
    with pytest.raises(vsm.SettingError, match="on the CPU"):
        model(device="cuda").fit(topics)
