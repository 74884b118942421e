import contextlib
import json
import subprocess
import sys

import numpy as np
import pytest

import vsmcore as vsm
from tests.joint.examples import CPU, SEEN, parallel
from tests.sentences.examples import reviews, tagged

pytestmark = pytest.mark.usefixtures("cluster")


def test_scores_keep_the_order_of_the_lines(topics, tmp_path):
    (path := tmp_path / "text").write_text((topics.read_text() + "\nstrange\n") * 20)
    lm = vsm.NgramLM(order=2, smoothing="witten-bell").fit(topics)
    lm.save(tmp_path / "lm.vsm")
    found = vsm.distributed.score(tmp_path / "lm.vsm", [path, topics], workers=3)
    assert list(found) == [*lm.score(path), *lm.score(topics)]


def test_labels_and_vectors(tmp_path):
    texts, labels = reviews(3000)
    (path := tmp_path / "texts.csv").write_text("\n".join(["text", *texts]))
    model = vsm.DCNN(epochs=2, **CPU).fit(texts[:300], labels[:300])
    assert list(vsm.distributed.predict(model, path, workers=2)) == model.predict(texts).tolist()
    found = list(vsm.distributed.encode(model, path, workers=2))
    np.testing.assert_allclose(found, model.encode(texts), atol=1e-5)


@pytest.mark.filterwarnings("ignore:fastText splits only")
def test_several_labels_from_one_of_fasttexts_files(tmp_path):
    texts, labels = tagged(5000)
    (path := tmp_path / "texts").write_text("\n".join(texts))
    model = vsm.LinearClassifier().fit(texts[:300], labels[:300]).quantize()
    model.save(tmp_path / "m.ftz")
    found = vsm.distributed.predict(tmp_path / "m.ftz", path, workers=2, threshold=0.3)
    assert list(found) == model.predict(texts, threshold=0.3)


def test_a_table_with_no_suffix_is_never_cut(tmp_path):
    texts = reviews(300)[0]
    (path := tmp_path / "table").write_text("id\ttext\n" + "".join(f"1\t{one}\n" for one in texts))
    lm = vsm.NgramLM(order=2, smoothing="witten-bell").fit(texts)
    assert list(vsm.distributed.score(lm, path, workers=2, column="text")) == list(lm.score(texts))


def test_kept_columns_stay_with_their_answers(cluster, tmp_path):
    texts, labels = reviews(300)
    records = (json.dumps({"id": n, "text": text}) for n, text in enumerate(texts))
    (tmp_path / "a.jsonl").write_text("\n".join(records))
    vsm.NgramLM(order=2, smoothing="witten-bell").fit(texts).save(tmp_path / "lm.vsm")
    vsm.DCNN(epochs=1, **CPU).fit(texts, labels).save(tmp_path / "c.vsm")
    for line in ("score lm.vsm", "predict c.vsm --top 2 --csv", "encode c.vsm --json"):
        command = [sys.executable, "-m", "vsmcore", *line.split(), "a.jsonl"]
        command += ["--column", "text", "--keep", "id", "--device", "cpu"]
        alone = subprocess.check_output(command, cwd=tmp_path)
        spread = [*command, "--workers", "2", "--ray-address", cluster.address]
        assert b"299" in alone.splitlines()[-1][:20]
        assert subprocess.check_output(spread, cwd=tmp_path) == alone


def test_a_killed_worker_leaves_only_the_answers_on_standard_output(cluster, topics, tmp_path):
    from ray._private.utils import psutil  # Ray has its own copy.

    (tmp_path / "text").write_text(topics.read_text() * 100)
    vsm.NgramLM(order=2, smoothing="witten-bell").fit(topics).save(tmp_path / "lm.vsm")
    command = [sys.executable, "-m", "vsmcore", "score", "lm.vsm", "text", "--per-token"]
    alone = subprocess.check_output(command, cwd=tmp_path)
    command += ["--workers", "2", "--ray-address", cluster.address]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as driver:
        first_line = driver.stdout.readline()  # The full pipe now holds the job up.
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if "ray::MapWorker" in "".join(process.cmdline()):
                    process.kill()
        rest, notices = driver.communicate()
    assert first_line + rest == alone
    assert b"A worker died" in notices


def test_pairs(tmp_path):
    sides = parallel(SEEN, "en", "de")
    model, paths = (
        vsm.BilingualModel(dim=8, epochs=1, **CPU).fit(sides),
        {one: tmp_path / one for one in sides},
    )
    for language, lines in sides.items():
        paths[language].write_text("\n".join(lines))
    np.testing.assert_allclose(
        list(vsm.distributed.score(model, paths, workers=2)), model.score(sides), atol=1e-6
    )
    paths["de"].write_text("de1\n")
    with pytest.raises(vsm.DataError, match="de has fewer lines"):
        list(vsm.distributed.score(model, paths, workers=1))


def test_a_model_that_cannot_answer_is_refused_at_once(topics):
    with pytest.raises(vsm.SettingError, match="Word2Vec cannot predict"):
        vsm.distributed.predict(vsm.Word2Vec(), topics, workers=2)
