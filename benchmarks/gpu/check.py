"""Builds, tests and times vsmcore on this machine's GPU, with no network. See docs/gpu-check.md.

It runs before anything is installed, so it imports only the standard library.
"""

import argparse
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import BinaryIO

from benchmarks.gpu import processes, steps
from benchmarks.gpu.report import PASSED, Report, Result, shortened
from benchmarks.gpu.steps import Step

_LOGGED_CHARACTERS = 250_000  # Of each end of a step's output.
_REHEARSED_ARCHITECTURE = "90"


def run_steps(
    setup: list[Step], checks: list[Step], title: str, report_path: Path, time_factor: float = 1
) -> bool:
    """Whether all passed. A failure in `setup` ends the run.

    A step may also use the seconds that earlier ones left, so the limits' sum bounds the run.
    """
    all_steps = [*setup, *checks]
    results = [Result(step.title, is_markdown=step.prints_markdown) for step in all_steps]
    report = Report(report_path, title, results)
    report_path.parent.mkdir(parents=True, exist_ok=True)
    log_path = report_path.with_suffix(".log")
    log_path.write_bytes(b"")
    deadline = time.monotonic()
    with log_path.open("a+b", buffering=0) as log:
        for step, result in zip(all_steps, results, strict=True):
            result.verdict = "unfinished"
            report.write()
            deadline += step.seconds * time_factor
            try:
                _run_step(step, result, log, deadline)
            finally:
                report.write()
            print(result.section(), flush=True)
            if step in setup and result.verdict != PASSED:
                break
    print(f"{report.summary()}\nThe report is {report_path}")
    return all(result.verdict == PASSED for result in results)


def _run_step(step: Step, result: Result, log: BinaryIO, deadline: float) -> None:
    """The step writes straight to the log, so its output is kept even if this process is killed."""
    log.write(f"\n$ {shlex.join(step.command)}\n".encode())
    position = log.tell()
    start = time.monotonic()
    try:
        status = processes.run(step.command, _environment(), log, deadline - start)
        if status is None:
            result.verdict = "TIMED OUT"
        elif status < 0:
            result.verdict = f"FAILED ({signal.strsignal(-status)})"
        else:
            result.verdict = "FAILED" if status else PASSED
    finally:
        result.seconds = time.monotonic() - start
        log.seek(position)
        output = log.read().decode(errors="replace")
        result.output = output
        log.truncate(position)
        log.write(shortened(output, _LOGGED_CHARACTERS, _LOGGED_CHARACTERS).encode())


def _environment() -> dict[str, str]:
    def joined(*folders: str | Path | None) -> str:
        return os.pathsep.join(str(folder) for folder in folders if folder)

    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "bin")
    return {
        **os.environ,
        "PATH": joined(os.environ.get("PATH"), Path(sys.executable).parent, toolkit),
        "PYTHONPATH": joined(steps.SITE, os.environ.get("PYTHONPATH")),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",  # The machine's plugins are not the project's.
        "VSMCORE_DATA": os.environ.get("VSMCORE_DATA") or str(steps.BUNDLED_DATA),
    }


def _find_cards() -> tuple[str, list[str]]:
    """A description of the first card, and the architectures of all."""
    fields = "name,memory.total,driver_version,compute_cap"
    query = ["nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader"]
    try:
        lines = subprocess.check_output(query, text=True).splitlines()
    except (FileNotFoundError, subprocess.CalledProcessError):
        raise SystemExit("nvidia-smi finds no GPU; --rehearse runs without one") from None
    cards = [line.rsplit(", ", 3) for line in lines]
    name, memory, driver, _ = cards[0]
    architectures = sorted({capability.replace(".", "") for *_, capability in cards})
    return f"{name}, {memory}, driver {driver}", architectures


def main() -> None:
    names = [*steps.groups(), *(step.name for step in steps.chosen([]))]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", default=[], choices=names, help="group or step")
    parser.add_argument("--folder", type=Path, default=steps.WORK, help="for the report and log")
    parser.add_argument("--time-factor", type=float, default=1, help="multiplies the time limits")
    parser.add_argument("--rehearse", action="store_true", help="use the emulator, on tiny data")
    options = parser.parse_args()
    checks = steps.chosen(options.only, options.rehearse)
    if not checks:
        parser.error("compute-sanitizer needs a real GPU")
    if options.rehearse:
        title = "A rehearsal on the emulator: no figure is a GPU's"
        architectures = [_REHEARSED_ARCHITECTURE]
    else:
        title, architectures = _find_cards()
    report_path = options.folder.resolve() / f"{'-'.join(options.only) or 'report'}.md"
    setup = steps.setup(checks, architectures, options.rehearse)
    os.chdir(steps.ROOT)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Cleans up as Ctrl-C does.
    all_passed = run_steps(setup, checks, title, report_path, options.time_factor)
    sys.exit(0 if all_passed else 1)


if __name__ == "__main__":
    main()
