"""Runs a tutorial's `console` and `python` blocks on real data, and checks the output they show."""

import contextlib
import doctest
import gzip
import io
import re
import shlex
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

from tests.manual.matching import Checker, matches
from vsmcore.cli import main

# Nothing is downloaded. The end of each address, and a file under VSMCORE_DATA with the same bytes:
COPIES = {
    "/sentiment140_sample.csv": "classification/sentiment140/train-sample-20k.csv.gz",
    "/data/original/train.tsv": "classification/goemotions/train.tsv.gz",
    "/TREC.train": "classification/trec/train_5500.label.gz",
    "/TREC.test": "classification/trec/TREC_10.label",
    "/task1/raw/train.en.gz": "parallel/multi30k/raw/train.en.gz",
    "/task1/raw/val.en.gz": "parallel/multi30k/raw/val.en.gz",
    "/lid.176.ftz": "models/fasttext/lid.176.ftz",
}
_OTHER_PROGRAMS = {"gunzip", "head", "printf", "tr"}


def run_tutorial(page, data):
    """Returns a report of each example that printed something else, or an empty string."""
    blocks = re.findall(r"(?ms)^```(python|console)\n(.*?)^```", page.read_text(encoding="utf-8"))
    assert blocks
    names = {}
    report = []
    for language, code in blocks:
        if language == "console":
            report += _differences(code, data)
        elif code.startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            runner = doctest.DocTestRunner(Checker(), verbose=False)
            runner.run(test, out=report.append, clear_globs=False)
            names = test.globs
        else:
            exec(compile(code, f"an example in {page.name}", "exec"), names)
    return "".join(report)


def _differences(transcript, data):
    assert transcript.startswith("$ ")
    for example in re.split(r"(?m)^\$ ", transcript.replace("\\\n", ""))[1:]:
        command, _, shown = example.partition("\n")
        if command.startswith("curl "):
            _copy_in_place_of(command, data)
            continue
        printed = _run(command)
        is_hidden_error = "error: " in printed and "error: " not in shown  # By a line of `...`.
        if is_hidden_error or not matches(shown, printed):
            yield f"$ {command}\nShown:\n{shown}Printed:\n{printed}\n"


def _copy_in_place_of(command, data):
    target, address = re.fullmatch(r"curl -sSfLo (\S+) +(\S+)", command).groups()
    [source] = [data / copy for end, copy in COPIES.items() if address.endswith(end)]
    if not source.exists():
        pytest.skip(f"{source} is missing")
    contents = source.read_bytes()
    is_packed = source.suffix == ".gz" and not address.endswith(".gz")
    Path(target).write_bytes(gzip.decompress(contents) if is_packed else contents)


def _run(command):
    """What a terminal shows of a pipeline. vsmcore runs in this process, which saves its start."""
    pipeline, _, target = command.partition(" > ")
    stages = pipeline.split(" | ")
    terminal = _stream()
    piped = b""
    for number, stage in enumerate(stages, 1):
        output = terminal if number == len(stages) and not target else _stream()
        program, *arguments = shlex.split(stage)
        if program == "vsmcore":
            _run_vsmcore(arguments, piped, output, terminal)
        else:
            assert program in _OTHER_PROGRAMS
            ended = subprocess.run([program, *arguments], input=piped, capture_output=True)
            output.buffer.write(ended.stdout)
            terminal.buffer.write(ended.stderr)
        piped = output.buffer.getvalue()
    if target:
        Path(target.strip()).write_bytes(piped)
    return terminal.buffer.getvalue().decode()


def _stream(contents=b""):
    return io.TextIOWrapper(io.BytesIO(contents), encoding="utf-8", write_through=True)


def _run_vsmcore(arguments, piped, output, errors):
    with (
        mock.patch.object(sys, "stdin", _stream(piped)),
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(errors),
        pytest.raises(SystemExit),
    ):
        main(arguments)
