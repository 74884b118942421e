"""Word2Vec through the CUDA backend. Corpora are tiny, since the shim is slow."""

import signal

import numpy as np
import pytest

import vsmcore as vsm
from tests.backend.word2vec_problems import make_problem
from tests.samples import topic_purity, topic_sentences
from vsmcore.backend import crowding, cuda_word2vec
from vsmcore.backend.cuda import Cuda
from vsmcore.words import schedule


@pytest.fixture(scope="module")
def corpus():
    return vsm.Corpus.from_tokens(topic_sentences(100))


@pytest.fixture
def one_warp(monkeypatch):
    """Which must then give the CPU's result, a stretch a launch, over several blocks."""
    monkeypatch.setattr(cuda_word2vec, "KERNEL", "general")
    monkeypatch.setattr(crowding, "MOST_WARPS", 1)
    monkeypatch.setattr(cuda_word2vec, "_WORK_PER_WARP", 1)
    monkeypatch.setattr(schedule, "BLOCK_TOKENS", 500)
    monkeypatch.setattr(schedule, "stretch_length", lambda window: 50)


def new_model(device, **settings):
    return vsm.Word2Vec(**{"dim": 8, "epochs": 2, "threads": 1, "device": device} | settings)


def assert_close(model, expected):
    np.testing.assert_allclose(model.vectors.matrix, expected.vectors.matrix, atol=2e-4)
    losses = [epoch.loss for epoch in expected.history]
    assert [epoch.loss for epoch in model.history] == pytest.approx(losses, rel=1e-4)


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
@pytest.mark.parametrize("loss", ["ns", "nce", "hs"])
@pytest.mark.parametrize("kernel", ["ring", "general"])
def test_many_warps_learn_topics(gpu, monkeypatch, kernel, architecture, loss):
    monkeypatch.setattr(cuda_word2vec, "KERNEL", kernel)
    monkeypatch.setattr(crowding, "useful_warps", lambda *_: 4)
    model = new_model(gpu.name, architecture=architecture, loss=loss, epochs=3, learning_rate=0.1)
    assert topic_purity(model.fit(topic_sentences(300)).vectors) > 0.95
    assert model.vectors.device == "cpu"


@pytest.mark.parametrize(("spare_bytes", "copies"), [(0, 3), (2**60, 6)])
def test_text_stays_if_it_fits_and_else_streams(
    gpu, one_warp, corpus, monkeypatch, spare_bytes, copies
):
    events, kernel = [], cuda_word2vec.CudaWord2Vec
    streamed = kernel._streamed
    monkeypatch.setattr(cuda_word2vec, "_SPARE_BYTES", spare_bytes)
    monkeypatch.setattr(
        kernel, "_streamed", lambda self, host: events.append(host.dtype) or streamed(self, host)
    )
    assert_close(new_model(gpu.name).fit(corpus), new_model("cpu").fit(corpus))
    assert events.count(np.int32) == copies


def test_the_next_block_is_prepared_while_the_first_launch_runs(gpu, one_warp, monkeypatch):
    problem, events = make_problem([20, 20], cuts=[20], dim=8), []
    kernel = gpu.word2vec(problem.spec, problem.weights, 40)
    launch = gpu.kernels.word2vec_general
    monkeypatch.setattr(
        gpu.kernels, "word2vec_general", lambda *job: events.append("launch") or launch(*job)
    )

    def blocks():
        for _ in range(2):
            events.append("block")
            yield problem.text, problem.stretches
        events.append("end")

    for _ in kernel.train(blocks()):
        events.append("wait")
    assert " ".join(events) == "block launch block wait launch wait launch end wait launch wait"


@pytest.mark.parametrize("starts_on_gpu", [True, False])
def test_a_run_moves_between_devices(gpu, one_warp, corpus, tmp_path, starts_on_gpu):
    def stop(model, epoch):
        raise StopIteration

    first, second = [gpu.name, "cpu"][:: 1 if starts_on_gpu else -1]
    new_model(first, loss="nce").fit(corpus, checkpoint=tmp_path / "run.vsm", callbacks=[stop])
    model = new_model(second, loss="nce").fit(corpus, checkpoint=tmp_path / "run.vsm", resume=True)
    assert_close(model, new_model("cpu", loss="nce").fit(corpus))


def test_ctrl_c_waits_for_one_launch_and_loses_nothing(
    gpu, one_warp, corpus, tmp_path, monkeypatch
):
    launches, launch, path = [], gpu.kernels.word2vec_general, tmp_path / "run.vsm"

    def interrupted(*arguments):
        launches.append(launch(*arguments))
        if len(launches) == 9:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(gpu.kernels, "word2vec_general", interrupted)
    with pytest.raises(KeyboardInterrupt):
        new_model(gpu.name).fit(corpus, checkpoint=path)
    assert len(launches) == 9
    resumed = new_model(gpu.name).fit(corpus, checkpoint=path, resume=True)
    assert_close(resumed, new_model("cpu").fit(corpus))


def test_divergence_is_an_error(gpu, corpus, monkeypatch):
    monkeypatch.setattr(crowding, "CROWD_RATE", np.inf)
    with pytest.raises(vsm.DivergenceError):
        new_model(gpu.name, learning_rate=1e6).fit(corpus)


def test_what_does_not_fit_is_refused_with_the_sizes(gpu, corpus, monkeypatch):
    with pytest.raises(vsm.DeviceError, match="dimension 10000 is too large for CBOW"):
        new_model(gpu.name, dim=10_000, architecture="cbow").fit(corpus)
    monkeypatch.setattr(Cuda, "free_bytes", lambda self: 3_000_000)
    with pytest.raises(vsm.DeviceError, match=r"80 words at dimension 10000 need 6 MB .* has 3 MB"):
        new_model(gpu.name, dim=10_000).fit(corpus)
    monkeypatch.setattr("vsmcore.backend.selection._gains_from_gpu", lambda *_: True)
    with pytest.warns(UserWarning, match="training on the CPU: 80 words"):
        assert new_model("auto", dim=10_000).fit(corpus).vectors.dim == 10_000


def test_a_model_from_a_gpu_opens_without_one(shim, corpus, tmp_path, monkeypatch):
    model = new_model("cuda", epochs=1).fit(corpus)
    model.save(tmp_path / "model.vsm")
    monkeypatch.setattr(Cuda, "__init__", None)
    assert vsm.load(tmp_path / "model.vsm").vectors.nearest("t0w0") == model.vectors.nearest("t0w0")
