"""The report of a check: a table of its steps, and then what each one printed."""

from dataclasses import dataclass
from pathlib import Path

PASSED = "passed"
_FIRST_CHARACTERS = 6000
_LAST_CHARACTERS = 14_000


@dataclass
class Result:
    title: str
    verdict: str = "not run"
    seconds: float | None = None
    output: str = ""
    is_markdown: bool = False

    def section(self) -> str:
        body = shortened(self.output, _FIRST_CHARACTERS, _LAST_CHARACTERS).strip("\n")
        if body and not (self.is_markdown and self.verdict == PASSED):
            body = f"````\n{body}\n````"
        return f"## {self.title}: {self.verdict}\n\n{body}\n"


@dataclass
class Report:
    path: Path
    title: str
    results: list[Result]

    def summary(self) -> str:
        lines = [f"# {self.title}", "", "| Step | Result | Seconds |", "|---|---|---|"]
        for result in self.results:
            seconds = "" if result.seconds is None else f"{result.seconds:.0f}"
            lines.append(f"| {result.title} | {result.verdict} | {seconds} |")
        return "\n".join(lines) + "\n"

    def write(self) -> None:
        """Replaces the file in one step, so that it is whole however the check ends."""
        sections = [result.section() for result in self.results if result.output]
        draft = self.path.with_suffix(".draft")
        draft.write_text("\n".join([self.summary(), *sections]), encoding="utf-8")
        draft.replace(self.path)


def shortened(text: str, first: int, last: int) -> str:
    """Keeps both ends: the first error is often the cause, and the last traceback the result."""
    left_out = len(text) - first - last
    if left_out <= 0:
        return text
    return f"{text[:first]}\n[{left_out:,} characters are left out]\n{text[-last:]}"
