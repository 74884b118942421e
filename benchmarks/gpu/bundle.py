"""Gathers the wheels and data that a GPU machine with no network lacks. See docs/gpu-check.md."""

import argparse
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from benchmarks.gpu import steps
from benchmarks.gpu.prepare import requirements
from benchmarks.gpu.steps import BUNDLED_DATA, ROOT, WHEELS

MOST_BYTES = 64 << 20  # With the working tree.

_ASSUMED_WHEELS = ("numpy", "scipy", "scikit_learn")
_GLIBC_VERSIONS = range(17, 29)  # pip matches each tag exactly.


def gather_wheels(python_version: str, processor: str) -> None:
    shutil.rmtree(WHEELS, ignore_errors=True)  # Two versions of a package would only take room.
    platforms = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in _GLIBC_VERSIONS)]
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check"]
    command += [f"--dest={WHEELS}", "--only-binary=:all:", f"--python-version={python_version}"]
    command += [f"--platform={platform}_{processor}" for platform in platforms]
    subprocess.run([*command, *requirements()], check=True)
    if subprocess.run([*command, "gensim"]).returncode:
        print("gensim has no wheel for that machine, so the check will do without it")
    for wheel in list(WHEELS.glob("*.whl")):
        package = wheel.name.partition("-")[0]
        if package in _ASSUMED_WHEELS:
            wheel.unlink()
        elif package == "gensim":
            remove_folder(wheel, "gensim/test/")  # Its test data would not fit.


def remove_folder(wheel: Path, folder: str) -> None:
    draft = wheel.with_suffix(".draft")
    with zipfile.ZipFile(wheel) as source, zipfile.ZipFile(draft, "w") as target:
        for member in source.infolist():
            if not member.filename.startswith(folder):
                target.writestr(member, source.read(member))
    draft.replace(wheel)


def gather_data(source: Path, target: Path) -> None:
    names = steps.data_of(steps.chosen([]))
    if lacks := [name for name in names if not (source / name).is_file()]:
        raise SystemExit(f"set VSMCORE_DATA to the folder that holds {', '.join(lacks)}")
    if source.resolve() == target.resolve():
        return
    shutil.rmtree(target, ignore_errors=True)
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, target / name)


def bytes_to_send() -> int:
    """Of the bundle, and of every file in the working tree that git does not ignore."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
    paths = [*(ROOT / name for name in names), *WHEELS.rglob("*"), *BUNDLED_DATA.rglob("*")]
    return sum(path.stat().st_size for path in paths if path.is_file())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python-version", default="3.12", help="of the GPU machine")
    parser.add_argument("--processor", default="x86_64", help="as `uname -m` prints it there")
    parser.add_argument("--wheels-only", action="store_true")
    options = parser.parse_args()
    if options.wheels_only:
        gather_wheels(options.python_version, options.processor)
        return
    gather_data(Path(os.environ.get("VSMCORE_DATA", ".")), BUNDLED_DATA)
    gather_wheels(options.python_version, options.processor)
    size = bytes_to_send()
    if size > MOST_BYTES:
        raise SystemExit(f"with the working tree, {size / 2**20:.1f} MiB: over {MOST_BYTES >> 20}")
    folders = " and ".join(str(folder.relative_to(ROOT)) for folder in (WHEELS, BUNDLED_DATA))
    print(f"Send the working tree with {folders}, which git ignores: {size / 2**20:.1f} MiB.")
    print(f"The wheels are for Python {options.python_version} on {options.processor}.")
    print("That machine needs nvcc, CuPy, PyTorch and the rest that docs/gpu-check.md lists.")
    print("Run these in its root, with OUT set to the folder for the reports.")
    print("Each ends within ten minutes, and needs none of the others.\n")
    for group in steps.groups():
        print(f'python3 -m benchmarks.gpu.check --only {group} --folder "$OUT"')


if __name__ == "__main__":
    main()
