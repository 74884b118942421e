"""Runs every command of docs/speed.md, and puts the tables that it prints under it.

The page is written only once all have succeeded, so its figures are never from two machines.
"""

import re
import shlex
import shutil
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path

import click

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/speed.md"
OUTPUTS = ROOT / "build/bench"
# A command alone in its paragraph, and any tables that follow it.
_COMMAND_AND_TABLES = re.compile(r"^`(make bench-[^`\n]+)`\n(?:\n(?:\|.*\n)+)*", re.MULTILINE)
_TABLE = re.compile(r"(?:^\|.*\n)+", re.MULTILINE)


def commands_in(page: str) -> list[str]:
    return _COMMAND_AND_TABLES.findall(page)


def with_tables(page: str, outputs: Mapping[str, str]) -> str:
    """`outputs` has all that each command printed."""

    def replacement(found: re.Match[str]) -> str:
        return "\n".join([f"`{found[1]}`\n", *_TABLE.findall(outputs[found[1]])])

    return _COMMAND_AND_TABLES.sub(replacement, page)


def output_file(command: str) -> Path:
    return OUTPUTS / (re.sub(r"\W+", "-", command).strip("-") + ".md")


def run(command: str) -> bool:
    """Keeps its output if it succeeds."""
    print(command, flush=True)
    start = time.monotonic()
    done = subprocess.run(shlex.split(command), cwd=ROOT, stdout=subprocess.PIPE, text=True)
    print(f"{done.stdout}\nThat took {time.monotonic() - start:.0f} s.\n", flush=True)
    if done.returncode == 0:
        output_file(command).write_text(done.stdout, "utf-8")
    return done.returncode == 0


@click.command()
@click.option("--resume", is_flag=True, help="Keep what an unfinished run has measured.")
def main(resume: bool) -> None:
    if not resume:
        shutil.rmtree(OUTPUTS, ignore_errors=True)
    OUTPUTS.mkdir(parents=True, exist_ok=True)
    commands = commands_in(PAGE.read_text("utf-8"))
    failed = [one for one in commands if not output_file(one).exists() and not run(one)]
    if failed:
        raise SystemExit(f"{', '.join(failed)} failed; `make bench ARGS=--resume` runs only those")
    outputs = {command: output_file(command).read_text("utf-8") for command in commands}
    PAGE.write_text(with_tables(PAGE.read_text("utf-8"), outputs), "utf-8")


if __name__ == "__main__":
    main()
