import vsmcore as vsm


def test_one_epoch_on_wikipedia_finds_meaning(real_data):
    vectors = vsm.Word2Vec(epochs=1).fit(real_data / "corpora/wiki17m.txt.xz").vectors
    assert len(vectors) == 73_424
    assert vsm.evaluate(vectors, "google").score > 0.15
    assert vsm.evaluate(vectors, "wordsim353").score > 0.5
