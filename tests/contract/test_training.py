"""Every model that trains in epochs stops, resumes and fails alike."""

import errno
import os
import signal
import sys
import types

import pytest

import vsmcore as vsm
from tests.contract import models
from tests.contract.models import answers, each, tiny
from tests.contract.models import fit_in_epochs as fit
from tests.cuda_shim import fake_cupy
from tests.promises.zoo import LABELS, TEXT
from vsmcore._progress import Progress
from vsmcore._supervisor import Reporter
from vsmcore.backend import selection


def stop(model, epoch):
    raise StopIteration


@each(models.IN_EPOCHS)
def test_the_history_is_empty_before_training(kind):
    assert kind().history == []


@each(models.IN_EPOCHS)
def test_a_resumed_run_ends_as_an_unbroken_one(kind, tmp_path):
    options = {"checkpoint": tmp_path / "run.vsm", "resume": True}
    assert len(fit(tiny(kind), callbacks=[stop], **options).history) == 1
    assert answers(fit(tiny(kind), **options)) == answers(fit(tiny(kind)))
    with pytest.raises(vsm.SettingError, match="trained with seed=1, not 2"):
        fit(tiny(kind, seed=2), **options)
    with pytest.raises(vsm.DataError, match="resume with the same data"):
        fit(tiny(kind), TEXT[::-1], **options)


@pytest.mark.parametrize(
    ("number", "raised"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)]
)
@each(models.IN_EPOCHS)
def test_a_signal_inside_an_epoch_leaves_a_checkpoint(kind, number, raised, tmp_path, monkeypatch):
    class SignallingProgress(Progress):
        def advance(self, *_):
            signal.raise_signal(number)

    options = {"checkpoint": tmp_path / "run.vsm", "resume": True}
    handler = signal.getsignal(number)
    model = tiny(kind)
    with monkeypatch.context() as patch:
        patch.setattr("vsmcore._supervisor.Progress", SignallingProgress)
        with pytest.raises(raised):
            fit(model, **options)
    assert signal.getsignal(number) == handler
    assert answers(vsm.load(tmp_path / "run.vsm")) == answers(model)
    assert answers(fit(tiny(kind), **options)) == answers(fit(tiny(kind)))


@each(models.IN_EPOCHS)
def test_a_checkpoint_that_cannot_be_written_leaves_the_weights(kind, tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fail)
    model = tiny(kind)
    with pytest.raises(vsm.FileError, match="No space"):
        fit(model, checkpoint=tmp_path / "run.vsm")
    assert answers(model) == answers(fit(tiny(kind), callbacks=[stop]))


@each(models.IN_EPOCHS)
def test_any_other_error_leaves_the_model_as_it_was(kind):
    def fail(model, epoch):
        raise vsm.FileError("from a callback")

    model = fit(tiny(kind))
    before = answers(model)
    with pytest.raises(vsm.FileError):
        fit(model.set_params(seed=2), callbacks=[fail])
    assert answers(model) == before


@pytest.mark.parametrize("epochs", [1, 3])
@pytest.mark.parametrize("kind", [vsm.DCNN, vsm.RecursiveNet])
def test_a_blow_up_in_the_last_step_is_noticed(kind, epochs):
    with pytest.raises(vsm.DivergenceError):
        tiny(kind, learning_rate=1e20, epochs=epochs, batch_size=100).fit(TEXT, LABELS)


@each(models.IN_EPOCHS)
def test_auto_keeps_a_small_job_on_the_cpu(kind, shim):
    devices = []
    fit(tiny(kind, device="auto"), callbacks=[Reporter(devices.append, stop)])
    assert devices == ["cpu"]


@each(models.IN_EPOCHS)
def test_progress_shows_in_a_notebook(kind, monkeypatch, capsys):
    fit(tiny(kind))
    assert capsys.readouterr() == ("", "")
    shell = types.SimpleNamespace(kernel=None)
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell))
    fit(tiny(kind))
    assert "training" in capsys.readouterr().out


@pytest.fixture
def full_gpu(shim, monkeypatch):
    """It passes its self-test, takes any job, and then has no room for an array."""
    assert selection.choose_device("auto").name == "cuda:0"
    monkeypatch.setattr(selection, "_gains_from_gpu", lambda *_: True)

    def fail(*_, **__):
        raise fake_cupy.OutOfMemoryError("no room")

    monkeypatch.setattr(fake_cupy, "asarray", fail)


def test_a_model_that_has_no_gpu_path_refuses_a_gpu():
    with pytest.raises(vsm.SettingError, match="auto or cpu"):
        vsm.LinearClassifier(device="cuda")


@each([kind for kind in models.IN_EPOCHS if kind is not vsm.LinearClassifier])
def test_auto_trains_on_the_cpu_if_the_card_is_full(kind, full_gpu):
    with pytest.warns(UserWarning, match="training on the CPU: cuda:0 is full"):
        model = fit(tiny(kind, device="auto"))
    assert answers(model) == answers(fit(tiny(kind)))
    with pytest.raises(vsm.DeviceError, match="is full"):
        fit(tiny(kind, device="cuda"))


def test_auto_leaves_vectors_on_the_cpu_if_the_card_is_full(full_gpu):
    vectors = vsm.Vectors(["a"], [[1.0]])
    with pytest.warns(UserWarning, match="stay on cpu"):
        assert vectors.to("auto") is vectors
