"""A check's first step. It names all that this machine lacks, and installs what the bundle has."""

import argparse
import importlib.metadata
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from benchmarks.gpu.steps import PIP_INSTALL, ROOT, SITE, WHEELS

# Too large to bundle.
_OWN_MODULES = ("numpy", "scipy", "sklearn", "cupy", "torch")
_OWN_PROGRAMS = ("nvcc", os.environ.get("CXX", "c++"), "cmake", "ninja")


def requirements() -> list[str]:
    """To build, run and test vsmcore."""
    tomllib = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "tomli")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    building = project["build-system"]["requires"]
    return [*building, *project["project"]["dependencies"], "hypothesis", "pytest"]


def missing(programs: list[str], data: list[str]) -> list[str]:
    lacks = [f"the package {name}" for name in _OWN_MODULES if not importlib.util.find_spec(name)]
    lacks += [
        f"the program {name}" for name in (*_OWN_PROGRAMS, *programs) if not shutil.which(name)
    ]
    files = [Path(sysconfig.get_path("include"), "Python.h")]
    files += [Path(os.environ["VSMCORE_DATA"], name) for name in data]
    return lacks + [f"the file {path}" for path in files if not path.is_file()]


def wheels_to_install(wanted: list[str], wheels: Path) -> list[str]:
    """Only those that pip finds missing or too old, so the machine's own versions are tested."""
    command = [*PIP_INSTALL, "--dry-run", "--report=-", f"--find-links={wheels}", *wanted]
    plan = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if plan.returncode:
        raise SystemExit(
            f"a package is missing: run `make gpu-bundle` elsewhere, and bring {wheels}"
        )
    return [package["download_info"]["url"] for package in json.loads(plan.stdout)["install"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", nargs="*", default=[])
    parser.add_argument("--data", nargs="*", default=[])
    options = parser.parse_args()
    shutil.rmtree(SITE, ignore_errors=True)
    if lacks := missing(options.programs, options.data):
        raise SystemExit("this machine lacks:\n  " + "\n  ".join(lacks))
    wanted = requirements()
    if any(WHEELS.glob("gensim-*.whl")):
        wanted.append("gensim")
    if wheels := wheels_to_install(wanted, WHEELS):
        install = [*PIP_INSTALL, "--no-deps", "--no-compile", f"--target={SITE}", *wheels]
        subprocess.run(install, check=True)
    installed = importlib.metadata.distributions(path=[str(SITE)])
    names = sorted(f"{package.name} {package.version}" for package in installed)
    print("From the bundle:", ", ".join(names) or "nothing")


if __name__ == "__main__":
    main()
