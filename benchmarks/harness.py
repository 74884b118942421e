"""Running a measurement in a process of its own, and comparing two in turn."""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

Figures = dict[str, float]


def run(
    job: Callable[..., Figures],
    environment: Mapping[str, str] = {},
    python: str = sys.executable,
    **arguments: Any,
) -> Figures:
    """The job's figures, with the whole process's `process_seconds` and `peak_megabytes`."""
    module = sys.modules[job.__module__].__spec__.name  # It may be running as __main__.
    script = (
        f"import json, sys; from {module} import {job.__name__} as job;"
        "print(json.dumps(job(**json.loads(sys.argv[1]))))"
    )
    command = [python, "-c", script, json.dumps(arguments, default=os.fspath)]
    output, figures = run_command(command, env={**os.environ, **environment})
    return json.loads(output) | figures


def run_command(command: list[str], **options: Any) -> tuple[bytes, Figures]:
    with tempfile.TemporaryFile() as output:
        start, peak = time.perf_counter(), 0.0
        process = subprocess.Popen(command, stdout=output, **options)
        while process.poll() is None:
            peak = max(peak, _unmapped_megabytes(process.pid))
            time.sleep(0.02)
        seconds = time.perf_counter() - start
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return output.read(), {"process_seconds": seconds, "peak_megabytes": peak}


def _unmapped_megabytes(pid: int) -> float:
    """Resident memory less the pages of mapped files, which the system can take back."""
    found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0.0


def alternate(rounds: int, **measurements: Callable[[], Figures]) -> dict[str, list[Figures]]:
    """Takes each measurement in turn, so that a slow spell of the machine falls on all."""
    results: dict[str, list[Figures]] = {name: [] for name in measurements}
    for _ in range(rounds):
        for name, measure in measurements.items():
            results[name].append(measure())
            shown = ", ".join(f"{key} {value:.4g}" for key, value in results[name][-1].items())
            print(f"  {name}: {shown}", file=sys.stderr)
    return results


def median(runs: list[Figures], figure: str) -> float:
    return statistics.median(figures[figure] for figures in runs)


def ratio(above: list[Figures], below: list[Figures], figure: str, digits: int = 1) -> str:
    """The median of the rounds' ratios, and their range if there were several."""
    ratios = [a[figure] / b[figure] for a, b in zip(above, below, strict=True)]
    middle, low, high = (f"{of(ratios):.{digits}f}" for of in (statistics.median, min, max))
    return f"{middle}x ({low} to {high})" if len(ratios) > 1 else f"{middle}x"


def print_race_header() -> None:
    print_header("Model", "PyTorch's best way", "PyTorch, words/s", "vsmcore, words/s", "Gain")


def race(
    name: str, ways: Mapping[str, Callable[[], Figures]], ours: Callable[[], Figures], rounds: int
) -> None:
    """PyTorch's ways are each tried once, and the fastest then takes turns with vsmcore."""
    tried = alternate(1, **ways)
    best = max(ways, key=lambda way: median(tried[way], "words_per_second"))
    peer, own = alternate(rounds, pytorch=ways[best], vsmcore=ours).values()
    speeds = (f"{median(runs, 'words_per_second'):,.0f}" for runs in (peer, own))
    print_row(name, best, *speeds, ratio(own, peer, "words_per_second"))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|" + "---|" * len(names))


def processor_name() -> str:
    """A virtual machine may give only the brand, so the family and model go with it."""
    facts = dict(re.findall(r"(?m)^(.*?)\s*: (.*)", Path("/proc/cpuinfo").read_text()))
    if "cpu family" not in facts:
        return os.uname().machine
    return f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']})"
