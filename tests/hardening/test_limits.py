"""Past a limit comes a refusal, before much memory or time is used."""

import os
import re
import subprocess
import sys

import pytest

import vsmcore as vsm
from tests.promises import zoo
from tests.samples import as_text, topic_sentences
from vsmcore import _storage

resource = pytest.importorskip("resource", reason="Windows has no such limits")

DEEP = 200_000


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


@pytest.mark.parametrize(
    ("line", "contents", "message"),
    [
        ("nearest file a", "999999999999 1\na 1\n", "999,999,999,999"),
        (
            "score file text",
            "\\data\\\nngram 1=999999999999\n\n\\1-grams:\n-1 a\n\\end\\\n",
            "999,999,999,999",
        ),
        ("train ngram file.jsonl --column a -o m.vsm", '{"a":' + "[" * DEEP, "line 1"),
        ("train ngram text --config file -o m.vsm", "order = " + "[" * DEEP, "not TOML"),
        ("train ngram text --order 4096 -o m.vsm", "", "at most 4,095"),
        (
            "train word2vec file --min-count 1 --dim 1000000 -o m.vsm",
            " ".join(map(str, range(10**6))),
            "GB",
        ),
        ("train word2vec file --whole-sequence -o m.vsm", "a b " * 6000, "up to 10,000"),
        ("train neural-lm text --hidden 1000000 -o m.vsm", "", "hidden"),
        ("train neural-lm text --hidden 65536 --layers 64 -o m.vsm", "", "GB"),
        ("train recursive file --format trees -o m.vsm", "(" * DEEP, "line 1"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals(tmp_path, line, contents, message):
    (tmp_path / "text").write_text(as_text(topic_sentences(50)))
    for name in ("file", "file.jsonl"):
        (tmp_path / name).write_text(contents)
    command = [sys.executable, "-m", "vsmcore", *line.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, preexec_fn=capped)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("error: ")
    assert message in done.stderr.splitlines()[-1]


def test_mixtures_nest_only_so_deep(tmp_path):
    model = vsm.NgramLM(smoothing="witten-bell").fit(zoo.TEXT)
    for _ in range(32):
        model = vsm.MixtureLM([model])
    with pytest.raises(vsm.SettingError, match="32 deep"):
        vsm.MixtureLM([model])
    model.save(tmp_path / "m.vsm")
    assert vsm.load(tmp_path / "m.vsm").score("a cat") == model.score("a cat")
    arrays = model._contents()[1]
    _storage.write(
        tmp_path / "m.vsm", "mixture-lm", {"n_models": 1}, _storage.under("model0." * 2000, arrays)
    )
    with pytest.raises(vsm.DataError, match="32 deep"):
        vsm.load(tmp_path / "m.vsm")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts stacks against the cap")
def test_threads_that_do_not_fit_under_a_memory_cap_are_refused(tmp_path):
    def capped():
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_STACK, (4 << 30, resource.RLIM_INFINITY))

    (tmp_path / "text").write_text(as_text(topic_sentences(3000)))
    script = """if True:
        import vsmcore as vsm
        from vsmcore.cli.app import main
        vsm.Corpus.from_text("text", threads=1).save("text.vsm")
        main("train word2vec text.vsm --threads 1024 --device cpu -o m.vsm".split())
    """
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        preexec_fn=capped,
    )
    assert re.search(r"\nerror: cannot start \d+ threads .* use fewer threads\n$", done.stderr)
