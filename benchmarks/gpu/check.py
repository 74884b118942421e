"""Builds, tests and times the kernels on this machine's GPU, with no network, into one report.

It runs before anything is installed, so it imports only the standard library.
"""

import argparse
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build/gpu"
WHEELS = ROOT / "build/wheels"
TOTAL_SECONDS = 470
# Modules of this package, and their seconds.
MEASUREMENTS = {"micro": 60, "word2vec": 180, "neural_lm": 70, "sentences": 50, "joint": 40}
_LAST_LINES = 150


@dataclass
class Step:
    title: str
    command: list[str | Path]
    seconds: float
    prints_markdown: bool = False


def build_steps(rehearse: bool) -> list[Step]:
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-deps"]
    install += ["--upgrade", "--target", str(WORK / "site")]
    settings = [
        f"build-dir={WORK / 'native'}",
        "cmake.define.VSMCORE_CUDA=ON",
        f"cmake.define.VSMCORE_SHIM={'ON' if rehearse else 'OFF'}",
        f"cmake.define.CMAKE_CUDA_ARCHITECTURES={90 if rehearse else 'native'}",
    ]
    build = [*install, "--no-build-isolation", *(f"--config-settings={s}" for s in settings), "."]
    wheels = sorted(WHEELS.glob("*.whl"))
    return [
        *([Step("Wheels", [*install, *wheels], 60)] if wheels else []),
        Step("Build", build, 200),
    ]


def check_steps(rehearse: bool) -> dict[str, Step]:
    pytest = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider"]
    pytest += ["-k", "shim"] if rehearse else ["-m", "gpu"]
    models = sorted(ROOT.glob("tests/*/test_on_gpu.py"))
    steps = {"tests": Step("Contract suite", [*pytest, "tests/backend", *models], 90)}
    for tool in ("memcheck", "racecheck"):
        sanitizer = ["compute-sanitizer", "--tool", tool, "--error-exitcode", "1"]
        sanitizer += ["--kernel-name", "kns=vsm"]  # Not CuPy's and cuBLAS's own kernels.
        if not rehearse:
            steps[tool] = Step(tool, [*sanitizer, *pytest, "tests/backend"], 70)
    for name, seconds in MEASUREMENTS.items():
        command = [sys.executable, "-m", f"benchmarks.gpu.{name}", *["--rehearse"] * rehearse]
        steps[name] = Step(f"Measurements: {name}", command, seconds, prints_markdown=True)
    return steps


def run(step: Step, deadline: float) -> tuple[bool, str]:
    """Whether it passed, and its section of the report."""
    environment = {**os.environ, "PYTHONPATH": str(WORK / "site"), "PYTHONUNBUFFERED": "1"}
    environment["PATH"] += os.pathsep + str(Path(sys.executable).parent)
    start, log = time.monotonic(), WORK / "step.log"
    with log.open("w") as output:
        try:
            status = subprocess.run(
                step.command,
                cwd=ROOT,
                env=environment,
                stdout=output,
                stderr=subprocess.STDOUT,
                timeout=max(0, min(step.seconds, deadline - start)),
            ).returncode
            verdict = "FAILED" if status else "passed"
        except (subprocess.TimeoutExpired, FileNotFoundError) as error:
            verdict = f"FAILED ({type(error).__name__})"
    text = "\n".join(log.read_text().splitlines()[-_LAST_LINES:])
    if text and not (step.prints_markdown and verdict == "passed"):
        text = f"```\n{text}\n```"
    heading = f"## {step.title}: {verdict}, {time.monotonic() - start:.0f} s"
    return verdict == "passed", f"\n{heading}\n\n{text}\n"


def card_name() -> str:
    query = ["nvidia-smi", "--query-gpu=name,driver_version,memory.total", "--format=csv,noheader"]
    try:
        return subprocess.check_output(query, text=True).splitlines()[0]
    except (FileNotFoundError, subprocess.CalledProcessError):
        raise SystemExit("nvidia-smi finds no GPU; --rehearse runs without one") from None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rehearse", action="store_true", help="use the emulator, on tiny data")
    parser.add_argument("--only", action="append", choices=list(check_steps(False)))
    parser.add_argument("--report", type=Path, default=WORK / "report.md")
    options = parser.parse_args()
    card = "A rehearsal on the emulator: no figure is a GPU's" if options.rehearse else card_name()
    deadline = time.monotonic() + TOTAL_SECONDS
    builds, checks = build_steps(options.rehearse), check_steps(options.rehearse)
    chosen = [step for name, step in checks.items() if name in (options.only or checks)]
    WORK.mkdir(parents=True, exist_ok=True)
    all_passed = True
    with options.report.open("w") as report:
        print(f"# {card}", file=report)
        for step in builds + chosen:
            passed, section = run(step, deadline)
            for file in (report, sys.stdout):
                print(section, end="", file=file, flush=True)
            all_passed &= passed
            if step in builds and not passed:
                break
    print(f"\n{card}: {options.report}")
    sys.exit(not all_passed)


if __name__ == "__main__":
    main()
