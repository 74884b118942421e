import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import vsmcore as vsm
from tests.sentences.examples import reviews

JOB = "--model ppl=lm.vsm --where ppl<7 --json"


@pytest.fixture(autouse=True)
def crawl(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = reviews(300)[0]
    vsm.NgramLM(order=2, smoothing="witten-bell").fit(texts[:20]).save("lm.vsm")
    Path("crawl/day").mkdir(parents=True)
    for number, name in enumerate(["a.jsonl", "b.jsonl", "day/a.jsonl"]):
        lines = (json.dumps({"text": text}) + "\n" for text in texts[number::3])
        Path("crawl", name).write_text("".join(lines))


def start(line):
    command = [sys.executable, "-m", "vsmcore", "filter", *line.split()]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def report_of(process):
    out, err = process.communicate()
    assert process.returncode == 0, err
    return json.loads(out)


def files_in(folder):
    files = [path for path in Path(folder).rglob("*") if path.is_file() and path.suffix != ".done"]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def writer_of(folder, name, driver):
    """The process that has the temporary file of this output open, once it holds some records."""
    from ray._private.utils import psutil  # Ray has its own copy.

    while driver.poll() is None:
        for file in Path(folder).glob(f".{name}.*.tmp"):
            for worker in psutil.Process().children(recursive=True):
                with contextlib.suppress(OSError, psutil.Error):
                    paths = [opened.path for opened in worker.open_files()]
                    if str(file.absolute()) in paths and file.stat().st_size:
                        return worker.pid
        time.sleep(0.01)
    pytest.fail("the job ended before a worker could be killed")


def test_a_killed_worker_changes_nothing(cluster):
    Path("crawl/b.jsonl").write_bytes(Path("crawl/b.jsonl").read_bytes() * 2000)
    alone = report_of(start(f"crawl -o alone {JOB}"))
    assert 0 < alone["n_kept"] < alone["n_records"]
    line = f"crawl -o spread {JOB} --workers 2 --threads 1 --ray-address {cluster.address}"
    with start(line) as driver:
        os.kill(writer_of("spread", "b.jsonl", driver), signal.SIGKILL)
        assert report_of(driver) == alone
    assert files_in("spread") == files_in("alone")
    assert report_of(start(f"crawl -o spread {JOB}")) == alone | {"n_skipped_shards": 3}


def test_a_workers_error_names_the_line(cluster):
    Path("crawl/b.jsonl").write_text('{"text": "a"}\n{')
    process = start(f"crawl -o kept {JOB} --workers 2 --ray-address {cluster.address}")
    [error] = process.communicate()[1].splitlines()
    assert "crawl/b.jsonl, line 2: not a JSON object" in error


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")
def test_shards_in_an_object_store(object_store):
    import pyarrow.json
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.json.read_json("crawl/a.jsonl"), "crawl/c.parquet")
    for name, contents in files_in("crawl").items():
        object_store.put_object(Bucket="texts", Key=f"crawl/{name}", Body=contents)

    def stored(folder):
        keys = (one["Key"] for one in object_store.list_objects(Bucket="texts")["Contents"])
        return {
            key.removeprefix(folder): object_store.get_object(Bucket="texts", Key=key)[
                "Body"
            ].read()
            for key in keys
            if key.startswith(folder) and not key.endswith(".done")
        }

    local = report_of(start(f"crawl -o kept {JOB}"))
    line = f"s3://texts/crawl/ -o s3://texts/kept {JOB}"
    assert report_of(start(f"{line} --workers 1")) == local
    assert stored("kept/") == files_in("kept")
    object_store.delete_object(Bucket="texts", Key="kept/b.jsonl")
    assert report_of(start(line)) == local | {"n_skipped_shards": 3}
    assert report_of(start("s3://texts/kept/ --where ppl>0 --json"))["n_kept"] == local["n_kept"]

    for name in ("a.jsonl", "c.parquet"):
        process = start(f"s3://texts/crawl/{name} -o s3://texts/failed/ --where absent>0")
        assert "there is no field 'absent'" in process.communicate()[1]
    assert stored("failed/") == {}
    [error] = start("crawl -o s3://absent/kept --where text!=a").communicate()[1].splitlines()
    assert error.startswith("error: cannot write s3://absent/kept/a.jsonl")
