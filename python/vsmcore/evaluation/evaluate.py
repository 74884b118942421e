"""Running a test set, whatever its task."""

import os
from typing import Any, Literal

from vsmcore._errors import SettingError
from vsmcore._files import PathLike
from vsmcore._settings import Settings, setting
from vsmcore.datasets import benchmarks
from vsmcore.evaluation.analogy import USUAL_AMONG, analogy_header, evaluate_analogies
from vsmcore.evaluation.classification import evaluate_classifier
from vsmcore.evaluation.result import Evaluation
from vsmcore.evaluation.rows import Row, is_numeric_column, read_rows, usual_width
from vsmcore.evaluation.similarity import evaluate_similarity
from vsmcore.sentences.classifier import SentenceClassifier, labelled_data
from vsmcore.text import read_labelled
from vsmcore.vectors import Vectors
from vsmcore.vectors.search import AnalogyMethod

Task = Literal["similarity", "analogy", "classification"]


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
    data: PathLike | tuple[Any, Any],
    *,
    task: Task | None = None,
    among: int | None = None,
    method: AnalogyMethod = "add",
    encoding: str = "utf-8",
) -> Evaluation:
    """Scores `Vectors`, or a model that has them, on a standard set's name or on a file.

    A row of two words and a rating tests similarity, and a row of four words an analogy.
    Analogies are asked and answered among the first 30,000 keys unless `among` says otherwise.
    A classifier is scored on a labelled file, or on `(texts, labels)`.
    """
    options = EvaluationOptions(task=task, among=among, method=method)
    if classifies(model, data, options.task):
        is_pair = isinstance(data, tuple)
        texts, labels = labelled_data(*data) if is_pair else read_labelled(data, encoding=encoding)  # type: ignore[misc]
        return evaluate_classifier(
            model, texts, labels or [], "texts" if is_pair else os.path.basename(data)
        )  # type: ignore[arg-type]
    if isinstance(data, tuple) or options.task == "classification":
        raise SettingError(f"labelled texts need a classifier, not {type(model).__name__}")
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


def classifies(model: Any, data: Any, task: Task | None) -> bool:
    is_standard = isinstance(data, str) and data.lower() in benchmarks.FILES
    return (
        isinstance(model, SentenceClassifier)
        and task in (None, "classification")
        and not is_standard
    )


def _task_of(rows: list[Row], vectors: Vectors) -> Task:
    if analogy_header(rows):
        return "analogy"
    width = usual_width(rows)
    only_integers = all(field.lstrip("-").isdigit() for row in rows for field in row.fields)
    if width == 4 and only_integers and vectors._keys.are_integers:
        return "analogy"
    has_ratings = any(is_numeric_column(rows, column) for column in range(1, width))
    return "analogy" if width >= 4 and not has_ratings else "similarity"
