import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.samples import as_text, topic_sentences
from vsmcore.cli import main

VECTORS = "5 3\nman 1 0 0\nwoman 0 1 0\nking 3 0 4\nqueen 0 3 4\ncafé -1 -2 -2\n"


class Runner:
    """Runs a command line, whose words are split at spaces, in this process."""

    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, line):
        with pytest.raises(SystemExit) as ended:
            main(line.split())
        return ended.value.code, *self._capsys.readouterr()

    def out(self, line):
        status, out, err = self(line)
        assert status == 0, err
        return out

    def json(self, line):
        return json.loads(self.out(line + " --json"))

    def error(self, line, status=1):
        """The command must fail with one line and no result."""
        ended, out, err = self(line)
        assert (ended, out) == (status, "")
        assert err.startswith("error: ")
        assert err.count("\n") == 1
        return err


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, which holds topics.txt and royal.vec."""
    monkeypatch.chdir(tmp_path)
    Path("topics.txt").write_text(as_text(topic_sentences()))
    Path("royal.vec").write_text(VECTORS, encoding="utf-8")
    return tmp_path


@pytest.fixture
def cli(capsys):
    return Runner(capsys)


@pytest.fixture
def start():
    """Starts a command line as a process of its own, with pipes."""
    started = []

    def start(line, **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [sys.executable, "-m", "vsmcore", *line.split()]
        started.append(subprocess.Popen(command, **pipes | options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
