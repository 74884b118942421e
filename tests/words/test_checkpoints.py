import signal

import numpy as np
import pytest

import vsmcore as vsm
from tests.samples import topic_sentences
from vsmcore.backend import cpu


def new_model(**settings):
    return vsm.Word2Vec(**{"dim": 8, "epochs": 3, "threads": 1, "device": "cpu"} | settings)


def stop_after_one_epoch(model, epoch):
    raise StopIteration


@pytest.fixture
def on_slice(monkeypatch):
    """Runs an action as a given slice of training ends. A slice is one stretch."""
    monkeypatch.setattr(cpu, "_WORK_PER_THREAD", 1)
    kernel = cpu.word2vec

    def arrange(number, action):
        calls = []

        def counted(*arguments):
            calls.append(kernel(*arguments))
            if len(calls) == number:
                action()
            return calls[-1]

        monkeypatch.setattr(cpu, "word2vec", counted)
        return calls

    return arrange


def assert_same_run(model, expected):
    assert model.vectors.matrix.tobytes() == expected.vectors.matrix.tobytes()
    assert [epoch.loss for epoch in model.history] == [epoch.loss for epoch in expected.history]


@pytest.mark.parametrize("loss", ["ns", "nce", "hs"])
def test_resuming_after_an_epoch_gives_the_same_bits(tmp_path, topics, loss):
    path = tmp_path / "run.vsm"
    new_model(loss=loss).fit(topics, checkpoint=path, callbacks=[stop_after_one_epoch])
    assert len(vsm.load(path).history) == 1
    resumed = new_model(loss=loss).fit(topics, checkpoint=path, resume=True)
    assert_same_run(resumed, new_model(loss=loss).fit(topics))


@pytest.mark.parametrize("slices", [1, 20, 60])
def test_ctrl_c_stops_at_once_and_loses_nothing(tmp_path, topics, on_slice, slices):
    expected, model, path = new_model().fit(topics), new_model(), tmp_path / "run.vsm"
    calls = on_slice(slices, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        model.fit(topics, checkpoint=path)
    assert len(calls) == slices
    np.testing.assert_array_equal(model.vectors.matrix, vsm.Vectors.load(path).matrix)
    assert_same_run(new_model().fit(topics, checkpoint=path, resume=True), expected)


def test_a_long_epoch_is_saved_on_the_way(tmp_path, topics, on_slice, monkeypatch):
    expected, path = new_model().fit(topics), tmp_path / "run.vsm"
    monkeypatch.setattr("vsmcore._supervisor.CHECKPOINT_SECONDS", 0)
    calls = on_slice(5, lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        new_model().fit(topics, checkpoint=path)
    assert (len(calls), vsm.load(path).history) == (5, [])
    assert_same_run(new_model().fit(topics, checkpoint=path, resume=True), expected)


def test_divergence_leaves_the_last_checkpoint(tmp_path, topics):
    path, saved = tmp_path / "run.vsm", []

    def blow_up(model, epoch):
        saved.append(path.read_bytes())
        model._fitted.weights().output[:] = np.nan

    with pytest.raises(vsm.DivergenceError):
        new_model().fit(topics, checkpoint=path, callbacks=[blow_up])
    assert saved == [path.read_bytes()]
    assert np.isfinite(vsm.Vectors.load(path).matrix).all()


def test_resuming_with_no_file_yet_starts_the_run(tmp_path, topics):
    model = new_model().fit(topics, checkpoint=tmp_path / "run.vsm", resume=True)
    assert_same_run(model, new_model().fit(topics))
    assert_same_run(new_model().fit(topics, checkpoint=tmp_path / "run.vsm", resume=True), model)


def test_only_the_same_run_resumes(tmp_path, topics):
    path = tmp_path / "run.vsm"
    new_model().fit(topics, checkpoint=path, callbacks=[stop_after_one_epoch])
    with pytest.raises(vsm.SettingError, match="trained with dim=8, not 9"):
        new_model(dim=9).fit(topics, checkpoint=path, resume=True)
    with pytest.raises(vsm.DataError, match="other text"):
        new_model().fit(topic_sentences(seed=1), checkpoint=path, resume=True)
    assert len(new_model(threads=2).fit(topics, checkpoint=path, resume=True).history) == 3


def test_a_checkpoint_that_cannot_be_written_fails_before_the_text_is_read(tmp_path):
    sentences = iter(topic_sentences(5))
    with pytest.raises(vsm.FileError, match="cannot write"):
        new_model().fit(sentences, checkpoint=tmp_path / "missing" / "run.vsm")
    assert len(list(sentences)) == 5
