import inspect
import itertools
import os
import signal
from pathlib import Path

import numpy as np
import pytest
import ray

import vsmcore as vsm
from tests.samples import topic_purity
from vsmcore.cli import main
from vsmcore.distributed import corpus, exchange, replicas
from vsmcore.distributed.cluster import pool_for
from vsmcore.text.file_options import Reading

pytestmark = pytest.mark.usefixtures("cluster")
N_TOKENS = 36_000


def fit(path, workers=2, settings=(), **options):
    model = vsm.Word2Vec(
        **{"dim": 16, "epochs": 3, "threads": 1, "device": "cpu", **dict(settings)}
    )
    return vsm.distributed.fit(model, path, workers=workers, **options)


@pytest.fixture(scope="module")
def unbroken(cluster, topics):
    return fit(topics)


def assert_same_model(model, unbroken):
    """Any token that was skipped or repeated would change these bits."""
    np.testing.assert_array_equal(model.vectors.matrix, unbroken.vectors.matrix)
    assert [one.loss for one in model.history] == [one.loss for one in unbroken.history]


def during_round(monkeypatch, number, action):
    """Calls `action` with the replicas, once that round's first step is under way."""
    train, calls = replicas.Replicas.train, itertools.count(1)

    def disturbed(self, steps):
        if next(calls) != number:
            return train(self, steps)
        tallies = train(self, steps[:1])
        action(self._actors)
        return tallies + train(self, steps[1:])

    monkeypatch.setattr(replicas.Replicas, "train", disturbed)


def ask(actor, question):
    return ray.get(actor.__ray_call__.remote(lambda _: question()))


def kill(actor):
    os.kill(ask(actor, os.getpid), signal.SIGKILL)


def test_the_result_is_an_ordinary_model(unbroken, topics, tmp_path):
    whole = vsm.Corpus.from_text(topics).vocabulary
    assert unbroken.vocabulary.keys == whole.keys
    np.testing.assert_array_equal(unbroken.vocabulary.counts, whole.counts)
    assert topic_purity(unbroken.vectors) > 0.95
    assert unbroken._fitted.state.tokens_done == 3 * N_TOKENS
    unbroken.save(tmp_path / "m.vsm")
    assert topic_purity(vsm.load(tmp_path / "m.vsm").update(topics).vectors) > 0.95


@pytest.mark.parametrize(
    ("workers", "settings"),
    [
        (1, {}),
        (4, {"architecture": "cbow", "loss": "nce", "epochs": 5}),
        (3, {"loss": "hs", "subwords": (2, 3), "whole_sequence": True}),
    ],
    ids=str,
)
def test_every_kind_of_model_learns(topics, monkeypatch, workers, settings):
    monkeypatch.setattr(corpus, "PIECE_TOKENS", 5000)
    monkeypatch.setattr(exchange, "LEAST_BUSY_ROWS", 10)
    monkeypatch.setattr(exchange, "LEAST_PART_BYTES", 1000)
    assert topic_purity(fit(topics, workers, settings).vectors) > 0.95


def test_both_losses_are_exchanged_and_survive_a_lost_worker(topics, monkeypatch):
    settings = {"loss": "hs+ns", "dim": 12}
    model = fit(topics, settings=settings)
    assert topic_purity(model.vectors) > 0.95
    during_round(monkeypatch, 2, lambda actors: kill(actors[0]))
    with pytest.warns(UserWarning, match="a worker was lost"):
        assert_same_model(fit(topics, settings=settings), model)


def test_deterministic_training_takes_no_gpu():
    with pool_for(vsm.Word2Vec(), 2, None) as pool:
        assert pool.has_gpus
    with pool_for(vsm.Word2Vec(deterministic=True), 2, None) as pool:
        assert not pool.has_gpus


def test_it_takes_every_argument_of_the_local_fit():
    local = inspect.signature(vsm.Word2Vec.fit).parameters.keys() - {"self", "data", "reading"}
    spread = inspect.signature(vsm.distributed.fit).parameters.keys()
    assert local | Reading.__annotations__.keys() <= spread


def test_words_start_from_vectors_and_frozen_ones_stay_there(unbroken, topics):
    start = unbroken.vectors.subset(unbroken.vocabulary.keys[:60])
    frozen = start.keys[::2]
    model = fit(topics, settings={"seed": 2}, vectors=start, frozen=iter(frozen))
    np.testing.assert_array_equal(model.vectors[frozen], start[frozen])
    free = start.keys[1::2]
    moves = np.linalg.norm(model.vectors[free] - start[free], axis=1)
    assert moves.min() > 0
    assert np.median(moves / np.linalg.norm(start[free], axis=1)) < 0.7
    assert topic_purity(model.vectors) > 0.95


def test_the_command_takes_vectors_and_frozen_words(unbroken, topics, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    unbroken.vectors.save("start.vsm")
    first, second = unbroken.vocabulary.keys[:2]
    Path("frozen").write_text(first)
    line = f"train word2vec {topics} -o m.vsm --dim 16 --epochs 1 --threads 1 --device cpu -q"
    with pytest.raises(SystemExit, match="0"):
        main(f"{line} --workers 2 --vectors start.vsm --frozen frozen".split())
    vectors = vsm.Vectors.load("m.vsm")
    assert (vectors[first] == unbroken.vectors[first]).all()
    assert (vectors[second] != unbroken.vectors[second]).any()


def test_vectors_that_cannot_be_used_are_refused(unbroken, topics):
    with pytest.raises(vsm.SettingError, match="dimension 16"):
        fit(topics, settings={"dim": 8}, vectors=unbroken.vectors)
    with pytest.raises(vsm.SettingError, match="frozen words need vectors"):
        fit(topics, frozen=unbroken.vocabulary.keys[:1])
    with pytest.raises(vsm.SettingError, match="takes no vectors"):
        vsm.distributed.fit(vsm.CountModel(), topics, workers=2, vectors=unbroken.vectors)


def test_one_long_line_is_shared_out(topics, tmp_path):
    (tmp_path / "line").write_text(topics.read_text().replace("\n", " "))
    assert topic_purity(fit(tmp_path / "line", 3).vectors) > 0.95


@pytest.mark.parametrize("victims", [[0], [1], [0, 1]], ids=str)
def test_killed_workers_are_replaced(unbroken, topics, monkeypatch, victims):
    during_round(monkeypatch, 2, lambda actors: [kill(actors[one]) for one in victims])
    with pytest.warns(UserWarning, match="a worker was lost"):
        assert_same_model(fit(topics), unbroken)


def test_ctrl_c_keeps_the_last_round_and_a_resumed_run_is_the_same(
    unbroken, topics, tmp_path, monkeypatch
):
    during_round(monkeypatch, 2, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        fit(topics, checkpoint=tmp_path / "run.vsm")
    assert 0 < vsm.load(tmp_path / "run.vsm")._fitted.state.tokens_done < N_TOKENS
    with pytest.raises(vsm.SettingError, match="2 workers, not 3"):
        fit(topics, 3, checkpoint=tmp_path / "run.vsm", resume=True)
    assert_same_model(fit(topics, checkpoint=tmp_path / "run.vsm", resume=True), unbroken)


def test_callbacks_see_each_epoch_and_can_stop(topics):
    def watch(model, epoch):
        assert len(model.vectors) == 80
        if epoch.number == 2:
            raise StopIteration

    assert len(fit(topics, callbacks=[watch]).history) == 2


def test_divergence_is_not_retried(topics):
    with pytest.raises(vsm.DivergenceError):
        fit(topics, settings={"learning_rate": 1e4})


def test_gpu_workers(cluster, topics, monkeypatch):
    """Each is given an emulated GPU."""
    root, start = str(Path(__file__).parents[2]), replicas.Replicas.start

    class OnShim(replicas.Replica):
        def __init__(self, *arguments):
            import importlib
            import sys

            sys.path.append(root)
            sys.modules["vsmcore._cuda"] = importlib.import_module("vsmcore_shim._cuda")
            sys.modules["cupy"] = importlib.import_module("tests.cuda_shim.fake_cupy")
            super().__init__(*arguments)

    def watched(self, weights):
        start(self, weights)
        facts = (
            one.__ray_call__.remote(lambda own: type(own._kernel).__name__) for one in self._actors
        )
        assert ray.get(list(facts)) == ["CudaWord2Vec"] * 2
        assert all(ask(one, ray.get_gpu_ids) for one in self._actors)

    monkeypatch.setattr(replicas, "Replica", OnShim)
    monkeypatch.setattr(replicas.Replicas, "start", watched)
    assert (
        topic_purity(fit(topics, settings={"device": "auto", "epochs": 2, "loss": "nce"}).vectors)
        > 0.95
    )


def test_a_lost_node_takes_its_text_along_and_it_is_read_again(
    cluster, unbroken, topics, monkeypatch
):
    def replace_node(actors):
        home = ask(actors[1], lambda: ray.get_runtime_context().get_node_id())
        cluster.remove_node(next(node for node in cluster.worker_nodes if node.node_id == home))
        cluster.add_worker()

    during_round(monkeypatch, 2, replace_node)
    with pytest.warns(UserWarning, match="a worker was lost"):
        assert_same_model(fit(topics), unbroken)
