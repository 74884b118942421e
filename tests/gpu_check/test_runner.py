"""The runner ends its own descendants, so each test gives it a process of its own."""

import os
import signal
import subprocess
import sys
import time

import pytest

from benchmarks.gpu import steps

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the check is for Linux")

# It outlives its parent in a session of its own, and ignores the polite signals.
STRAY = """
import os, signal, time
reader, writer = os.pipe()
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        for name in ("SIGTERM", "SIGINT", "SIGABRT"):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
        with open("stray.pid", "w") as file:
            file.write(str(os.getpid()))
        os.write(writer, b"!")
        time.sleep(600)
    os._exit(0)
os.read(reader, 1)
"""
HANG = """
import time
def stuck_here():
    open("hanging", "w").close()
    time.sleep(600)
stuck_here()
"""
# Time runs out when the step says so, however slow the machine is.
TIME_OUT_ON_HANG = """
import os, subprocess, time
wait = subprocess.Popen.wait
def wait_until_hanging(process, timeout=None):
    while process.poll() is None:
        if os.path.exists("hanging"):
            os.remove("hanging")
            return wait(process, 0)
        time.sleep(0.01)
    return process.returncode
subprocess.Popen.wait = wait_until_hanging
"""


def python(name, code, seconds=300, **options):
    return steps.Step(name, name, (sys.executable, "-c", code), seconds, **options)


def start(folder, checks, setup=(), preamble=""):
    script = f"""{preamble}
import pathlib, signal, sys
from benchmarks.gpu.check import run_steps
from benchmarks.gpu.steps import Step
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.exit(not run_steps({list(setup)!r}, {checks!r}, "A card", pathlib.Path("out/report.md")))
"""
    environment = os.environ | {"PYTHONPATH": str(steps.ROOT)}
    return subprocess.Popen([sys.executable, "-c", script], cwd=folder, env=environment)


def run(folder, *arguments, **options):
    return start(folder, *arguments, **options).wait(), (folder / "out/report.md").read_text()


def assert_no_stray(folder):
    with pytest.raises(ProcessLookupError):
        os.kill(int((folder / "stray.pid").read_text()), 0)


def test_the_report_is_rewritten_after_each_step(tmp_path):
    first = python("first", "print('| a | b |')", prints_markdown=True)
    copy = python("copy", "import shutil; shutil.copy('out/report.md', 'midway.md')")
    status, report = run(tmp_path, [first, copy, python("last", "")])
    midway = (tmp_path / "midway.md").read_text()
    assert "## first: passed\n\n| a | b |\n" in midway
    assert "| copy | unfinished |  |\n| last | not run |" in midway
    assert status == 0
    assert "| last | passed |" in report
    assert sorted(os.listdir(tmp_path / "out")) == ["report.log", "report.md"]


def test_a_failure_shows_its_traceback_and_later_steps_run(tmp_path):
    crash = python("crash", "import ctypes; ctypes.string_at(0)")
    status, report = run(tmp_path, [python("bad", "1 / 0"), crash, python("good", "")])
    assert status == 1
    assert "| bad | FAILED |" in report
    assert "ZeroDivisionError" in report
    assert "in string_at" in report
    assert "| good | passed |" in report


def test_a_failed_set_up_ends_the_run(tmp_path):
    status, report = run(tmp_path, [python("check", "")], [python("build", "exit(3)")])
    assert status == 1
    assert "| check | not run |" in report


def test_a_step_is_held_to_its_limit_and_may_use_what_others_left(tmp_path):
    _, report = run(tmp_path, [python("hang", HANG, seconds=0.1)])
    assert "| hang | TIMED OUT |" in report
    slow = python("slow", "import time; time.sleep(0.3)", seconds=0.1)
    assert run(tmp_path, [python("quick", ""), slow])[0] == 0


def test_a_time_out_shows_where_and_leaves_no_process(tmp_path):
    checks = [python("hang", STRAY + HANG), python("next", "")]
    status, report = run(tmp_path, checks, preamble=TIME_OUT_ON_HANG)
    assert status == 1
    assert "| hang | TIMED OUT |" in report
    assert "in stuck_here" in report
    assert "| next | passed |" in report
    assert_no_stray(tmp_path)


def test_a_process_that_ignores_the_signal_leaves_the_others_time_to_report(tmp_path):
    slow_to_report = """
import signal, sys, time
def report(*_):
    time.sleep(0.2)
    sys.exit("reported " + "in time")
signal.signal(signal.SIGABRT, report)
"""
    checks = [python("hang", STRAY + slow_to_report + HANG)]
    assert "reported in time" in run(tmp_path, checks, preamble=TIME_OUT_ON_HANG)[1]


def test_a_step_that_passes_leaves_no_process(tmp_path):
    assert run(tmp_path, [python("untidy", STRAY)])[0] == 0
    assert_no_stray(tmp_path)


def test_ctrl_c_keeps_the_output_and_leaves_no_process(tmp_path):
    runner = start(tmp_path, [python("hang", "print('so', 'far')" + STRAY + HANG)])
    while runner.poll() is None and not (tmp_path / "hanging").exists():
        time.sleep(0.01)
    runner.send_signal(signal.SIGINT)
    assert runner.wait() != 0
    assert "## hang: unfinished\n\n````\nso far" in (tmp_path / "out/report.md").read_text()
    assert_no_stray(tmp_path)


def test_a_flood_of_output_keeps_its_ends(tmp_path):
    flood = "import os; print(11 * 11, 'x' * 20_000_000); os.write(1, b'\\xff'); print(12 * 12)"
    run(tmp_path, [python("flood", flood)])
    for path in (tmp_path / "out").iterdir():
        assert path.stat().st_size < 1_000_000
        assert "121 xxx" in path.read_text()
        assert "\ufffd144" in path.read_text()


def test_a_test_that_fails_shows_though_a_later_one_hangs(tmp_path):
    hanging = "".join(f"\n    {line}" for line in HANG.splitlines())
    source = f"def test_wrong():\n    assert 6 * 7 == 41\ndef test_hanging():{hanging}\n"
    (tmp_path / "test_two.py").write_text(source)
    step = steps.Step("tests", "tests", (*steps.PYTEST, "test_two.py"), 300)
    _, report = run(tmp_path, [step], preamble=TIME_OUT_ON_HANG)
    assert "FAILED test_two.py::test_wrong" in report
    assert "assert (6 * 7) == 41" in report
    assert "in test_hanging" in report
