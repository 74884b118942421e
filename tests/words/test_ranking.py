import numpy as np

import vsmcore as vsm
from tests.backend.nn_reference import ReferenceDevice
from tests.lm.examples import HELD_OUT, NOUNS, TEXT, VERBS, assert_same_weights
from tests.nn.gradients import check_gradient
from vsmcore.nn.parameters import Parameters
from vsmcore.words.ranking import Ranker


def small(**settings):
    return vsm.RankingEmbeddings(dim=10, hidden=20, device="cpu", threads=1, **settings)


def test_gradients_by_finite_differences():
    parameters, random = Parameters(ReferenceDevice(), 0), np.random.default_rng(0)
    ranker = Ranker(vsm.Corpus.from_tokens(TEXT).vocabulary, (4, 2, 5), parameters)
    for parameter in parameters:
        parameter.value[...] = random.normal(size=parameter.value.shape)
    batch = random.integers(19, size=(30, 4)), random.integers(17, size=(2, 30))
    assert 0 < np.count_nonzero(ranker.losses(*batch, True)) < 30
    for parameter in parameters:
        check_gradient(
            lambda: ranker.losses(*batch, False).sum(), parameter.value, parameter.gradient
        )


def test_words_that_fit_the_same_places_are_neighbours(tmp_path):
    model = small(epochs=10).fit([*TEXT, "a rare one"], validation=HELD_OUT)
    assert min(epoch.validation_loss for epoch in model.history) < 0.4
    model.save(tmp_path / "model.vsm")
    for vectors in (
        model.vectors,
        vsm.load(tmp_path / "model.vsm").vectors,
        vsm.Vectors.load(tmp_path / "model.vsm"),
    ):
        assert "rare" not in vectors
        for kind in (NOUNS, VERBS):
            for found in vectors.nearest(kind, 2):
                assert {word.removesuffix("s") for word, _ in found} <= set(kind)


def test_a_resumed_run_equals_an_unbroken_one(tmp_path):
    def stop(model, epoch):
        raise StopIteration

    assert len(small().fit(TEXT, checkpoint=tmp_path / "run.vsm", callbacks=[stop]).history) == 1
    assert_same_weights(
        small().fit(TEXT, checkpoint=tmp_path / "run.vsm", resume=True), small().fit(TEXT)
    )
