"""Killed processes, full disks, closed pipes and Ctrl-C, for each family."""

import contextlib
import os
import signal
import subprocess
import sys

import pytest

import vsmcore as vsm
from tests.hardening.fuzzing import RELEASED
from tests.promises import zoo
from tests.promises.test_released_files import ANSWERING_FILES
from tests.samples import as_text, topic_sentences

resource = pytest.importorskip("resource", reason="Windows has no such limits")

TRAINING = [
    "word2vec text --min-count 1",
    "word2vec text --deterministic --subwords 2,3",
    "neural-lm text --dim 8",
    "dcnn labelled --held-out 0",
    "recursive labelled --held-out 0",
    "bilingual en=text de=text",
    "conditional-lm text text --dim 8 --source-dim 8",
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sentences = topic_sentences(40)
    (tmp_path / "text").write_text(as_text(sentences))
    (tmp_path / "labelled").write_text(
        as_text([f"__label__{one[0][:2]}", *one] for one in sentences)
    )


@contextlib.contextmanager
def started(line, **options):
    def allow_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [sys.executable, "-m", "vsmcore", *line.split()]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, preexec_fn=allow_ctrl_c, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    "stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda one: one.name
)
@pytest.mark.parametrize("job", TRAINING)
def test_a_stopped_run_leaves_a_checkpoint_that_resumes(job, stop):
    """Its epochs are so short that it spends much of its time writing checkpoints."""
    line, n_done = f"train {job} --epochs 1000000 -o m.vsm --checkpoint run.vsm --resume", 0
    for _ in range(2):
        with started(line) as process:
            notes = (note for note in process.stderr if note.startswith(b"epoch"))
            assert next(notes).startswith(b"epoch %d/" % (n_done + 1))
            next(notes)
            process.send_signal(stop)
            assert b"Traceback" not in process.stderr.read()
            assert process.wait() == (-stop if stop == signal.SIGKILL else 128 + stop)
        assert (n_done := len(vsm.load("run.vsm").history)) >= 2


@pytest.mark.parametrize("path", ANSWERING_FILES)
def test_a_full_disk_leaves_the_earlier_file_and_the_model(path, tmp_path):
    (tmp_path / "m.vsm").write_bytes(b"earlier")
    model, limits = vsm.load(path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(vsm.FileError, match=r"cannot write m\.vsm"):
            model.save("m.vsm")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (tmp_path / "m.vsm").read_bytes() == b"earlier"
    assert sorted(os.listdir()) == ["labelled", "m.vsm", "text"]
    assert zoo.answers(model) == zoo.answers(vsm.load(path))


@pytest.mark.parametrize(
    "line",
    [
        "score {}/ngram-lm.vsm text",
        "generate {}/neural-lm.vsm",
        "predict {}/dcnn.vsm text",
        "encode {}/dcnn.vsm text",
    ],
)
def test_output_that_cannot_be_written(line):
    line, (reader, writer) = line.format(RELEASED[0].parent), os.pipe()
    os.close(reader)
    with started(line, stdout=writer) as process:
        assert (process.stderr.read(), process.wait()) == (b"", 1)
    os.close(writer)
    if os.path.exists("/dev/full"):
        with open("/dev/full", "wb") as full, started(line, stdout=full) as process:
            assert (process.stderr.read(), process.wait()) == (
                b"error: [Errno 28] No space left on device\n",
                1,
            )
