"""Running a test set, whatever its task."""

import os
from typing import Any, Literal

from vsmcore._errors import SettingError
from vsmcore._files import PathLike
from vsmcore._settings import Settings, setting
from vsmcore.datasets import benchmarks
from vsmcore.evaluation.analogy import USUAL_AMONG, analogy_header, evaluate_analogies
from vsmcore.evaluation.result import Evaluation
from vsmcore.evaluation.rows import Row, is_numeric_column, read_rows, usual_width
from vsmcore.evaluation.similarity import evaluate_similarity
from vsmcore.vectors import Vectors
from vsmcore.vectors.search import AnalogyMethod

Task = Literal["similarity", "analogy"]


class EvaluationOptions(Settings):
    task: Task | None = setting(None, "The kind of test. Default: what the rows show.")
    among: int | None = setting(
        None,
        "Use only this many of the first keys. Default: 30,000 for analogies, else all.",
        at_least=1,
    )
    method: AnalogyMethod = setting("add", "Answer analogies by 3CosAdd or 3CosMul.")


def evaluate(
    model: Any,
    data: PathLike,
    *,
    task: Task | None = None,
    among: int | None = None,
    method: AnalogyMethod = "add",
    encoding: str = "utf-8",
) -> Evaluation:
    """Scores `Vectors`, or a model that has them, on a standard set's name or on a file.

    A row of two words and a rating tests similarity, and a row of four words an analogy.
    Analogies are asked and answered among the first 30,000 keys unless `among` says otherwise.
    """
    options = EvaluationOptions(task=task, among=among, method=method)
    vectors = model.vectors if hasattr(type(model), "vectors") else model
    if not isinstance(vectors, Vectors):
        raise SettingError(f"evaluate takes Vectors or a model, not {type(model).__name__}")
    rows = read_rows(benchmarks.locate(data), encoding)
    name = os.path.basename(data)
    if (options.task or _task_of(rows, vectors)) == "similarity":
        among = min(options.among or len(vectors), len(vectors))
        return evaluate_similarity(vectors, rows, name, among)
    among = min(options.among or USUAL_AMONG, len(vectors))
    return evaluate_analogies(vectors, rows, name, among, options.method)


def _task_of(rows: list[Row], vectors: Vectors) -> Task:
    if analogy_header(rows):
        return "analogy"
    width = usual_width(rows)
    only_integers = all(field.lstrip("-").isdigit() for row in rows for field in row.fields)
    if width == 4 and only_integers and vectors._keys.are_integers:
        return "analogy"
    has_ratings = any(is_numeric_column(rows, column) for column in range(1, width))
    return "analogy" if width >= 4 and not has_ratings else "similarity"
