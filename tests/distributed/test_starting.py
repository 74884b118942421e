"""Programs and commands that start Ray, or join it, for themselves."""

import os
import subprocess
import sys
import time

import pytest

import vsmcore as vsm
from tests.samples import topic_purity

COMMAND = [sys.executable, "-m", "vsmcore"]


def run(line, **options):
    done = subprocess.run(
        [*COMMAND, *line.split()], capture_output=True, text=True, timeout=200, **options
    )
    return done.returncode, done.stdout, done.stderr


def listening():
    lines = subprocess.check_output(["ss", "-Hltn"], text=True).splitlines()
    return {line.split()[3] for line in lines}


def test_a_local_start_listens_only_on_loopback(topics, monkeypatch):
    import ray

    monkeypatch.setenv("RAY_ADDRESS", "http://127.0.0.1:8265")  # For `ray job submit` alone.
    before, during = listening(), set()
    authentication = ray._raylet.get_authentication_mode()
    model = vsm.Word2Vec(dim=16, epochs=2)
    vsm.distributed.fit(model, topics, workers=1, callbacks=[lambda *_: during.update(listening())])
    assert len(during - before) > 3
    assert {port.rpartition(":")[0] for port in during - before} <= {
        "127.0.0.1",
        "[::ffff:127.0.0.1]",
        "[::1]",
    }
    assert not ray.is_initialized()
    assert ray._raylet.get_authentication_mode() == authentication
    assert topic_purity(model.vectors) > 0.95


def test_a_release_without_the_private_names_starts_and_warns(isolated, monkeypatch):
    """Such a release would not keep to loopback, so its start is only acted out."""
    import ray

    from vsmcore.distributed.cluster import pool_for

    node = {"NodeManagerAddress": isolated, "Alive": True, "Resources": {"CPU": 1}}
    monkeypatch.delattr("ray._private.ray_constants.ENABLE_RAY_CLUSTER")
    monkeypatch.delattr("ray._private.worker.print_to_stdstream")
    monkeypatch.setattr(ray, "init", lambda *_, **__: None)
    monkeypatch.setattr(ray, "shutdown", lambda: None)
    monkeypatch.setattr(ray, "nodes", lambda: [node])
    with pytest.warns(UserWarning, match=f"listens at {isolated}"), pool_for(None, 1, None) as pool:
        assert pool.fits()


def test_an_address_with_no_cluster_is_a_quick_error(topics, tmp_path):
    status, _, errors = run(
        f"train ngram {topics} -o {tmp_path}/m.vsm --workers 2 --ray-address 127.0.0.1:9"
    )
    assert (status, errors.count("\n")) == (1, 1)
    assert "cannot join the Ray cluster at 127.0.0.1:9" in errors


def test_a_submitted_job_joins_the_cluster_in_its_environment(cluster, topics, tmp_path):
    """The refusal counts the GPUs, which only the cluster claims to have."""
    line = f"train ngram {topics} -o {tmp_path}/m.vsm --workers 1000"
    errors = run(line, env=os.environ | {"RAY_ADDRESS": cluster.address})[2]
    assert "have 4 CPUs and 2 GPUs" in errors
    errors = run(line, env=os.environ | {"RAY_ADDRESS": "127.0.0.1:9"})[2]
    assert "127.0.0.1:9 (from RAY_ADDRESS)" in errors


def test_commands_give_what_one_machine_gives(cluster, topics, tmp_path):
    spread = f" --workers 2 --ray-address {cluster.address}"
    train = f"train ngram {topics} --order 2 --smoothing witten-bell -o"
    assert run(f"{train} {tmp_path}/a.vsm")[0] == run(f"{train} {tmp_path}/b.vsm{spread}")[0] == 0
    assert (tmp_path / "a.vsm").read_bytes() == (tmp_path / "b.vsm").read_bytes()
    for options in ("", "--perplexity", "--max-perplexity 11.6"):
        wanted = run(line := f"score {tmp_path}/a.vsm {topics} {options}")
        assert wanted[1]
        assert run(line + spread) == wanted


def test_a_killed_driver_resumes_from_its_checkpoint(cluster, topics, tmp_path):
    line = f"train word2vec {topics} --dim 16 --epochs 30 --threads 1 --device cpu -q"
    line += f" --workers 2 --ray-address {cluster.address} -o {tmp_path}/"
    resumable = f"{line}resumed.vsm --checkpoint {tmp_path}/run.vsm --resume"
    with subprocess.Popen([*COMMAND, *resumable.split()]) as driver:
        while driver.poll() is None and not (tmp_path / "run.vsm").exists():
            time.sleep(0.01)
        driver.kill()
    assert len(vsm.load(tmp_path / "run.vsm").history) < 30
    assert run(resumable)[0] == run(f"{line}unbroken.vsm")[0] == 0
    resumed, unbroken = (
        vsm.Vectors.load(tmp_path / f"{one}.vsm") for one in ("resumed", "unbroken")
    )
    assert (resumed.matrix == unbroken.matrix).all()


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")
def test_an_object_store(object_store, topics, tmp_path):
    for key in ("day/1.txt", "day/2.txt", "day/notes.md"):
        object_store.upload_file(topics, "texts", key)
    workers = min(os.cpu_count(), 2)
    line = f"train counts s3://texts/day/*.txt s3://texts/day/1.txt --dim 8 --workers {workers}"
    assert run(f"{line} -o {tmp_path}/m.vsm")[::2] == (0, "")
    remote = {"checkpoint": "s3://texts/run.vsm", "resume": True}
    first = vsm.Word2Vec(dim=4, epochs=1).fit(topics, **remote)  # There is none yet.
    assert vsm.Word2Vec(dim=4, epochs=1).fit(topics, **remote).history == first.history
    assert vsm.load(tmp_path / "m.vsm").vocabulary.counts.sum() == 3 * 36_000
