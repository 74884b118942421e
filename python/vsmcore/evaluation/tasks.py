"""Running a test set, whatever its task."""

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NoReturn

from vsmcore import datasets
from vsmcore._errors import SettingError
from vsmcore._files import PathLike
from vsmcore._protocols import Classifier, Encoder, PairScorer
from vsmcore._settings import Settings, setting
from vsmcore.composition import Additive
from vsmcore.datasets.files import standard_set
from vsmcore.evaluation.analogy import USUAL_AMONG, analogy_header, evaluate_analogies
from vsmcore.evaluation.categories import categories_header, evaluate_categories
from vsmcore.evaluation.classification import evaluate_classifier
from vsmcore.evaluation.inputs import encoding_of, file_options_of, name_of
from vsmcore.evaluation.joint import evaluate_joint
from vsmcore.evaluation.next_item import evaluate_next_item
from vsmcore.evaluation.perplexity import evaluate_perplexity
from vsmcore.evaluation.phrases import (
    can_encode,
    evaluate_phrases,
    evaluate_scored_pairs,
    phrases_header,
)
from vsmcore.evaluation.preference import are_slots, evaluate_preference
from vsmcore.evaluation.result import Evaluation, ItemizedEvaluation
from vsmcore.evaluation.rows import ItemRow, is_numeric_column, read_rows, usual_width
from vsmcore.evaluation.similarity import are_sentence_pairs, evaluate_similarity
from vsmcore.evaluation.synonyms import are_choices, evaluate_synonyms
from vsmcore.lm import LanguageModel
from vsmcore.text.labelled import Format, LabelledOptions
from vsmcore.text.reading import as_corpus
from vsmcore.vectors import Vectors
from vsmcore.vectors.measures import Measure
from vsmcore.vectors.search import AnalogyMethod

Task = Literal[
    "similarity",
    "analogy",
    "synonyms",
    "categories",
    "preference",
    "phrases",
    "next-item",
    "classification",
    "perplexity",
    "retrieval",
    "dictionary",
    "transfer",
    "bleu",
]


class EvaluationOptions(Settings):
    task: Task | None = setting(
        None, "The kind of test. Default: inferred from the model and the test's rows."
    )
    among: int | None = setting(
        None,
        "Use only the first N keys, which are usually the most frequent words. Default: "
        "30,000 for analogies, else all.",
        at_least=1,
    )
    method: AnalogyMethod = setting("add", "Answer analogies by 3CosAdd or 3CosMul.")
    measure: Measure = setting("cosine", "How words are compared in similarity and synonym tests.")
    k: int = setting(
        10,
        "For next-item prediction, the number of neighbours in which the true item counts as "
        "a hit.",
        at_least=1,
    )
    top: int | None = setting(
        None, "Evaluate this many of a classifier's most likely labels for each text.", at_least=1
    )
    threshold: float | None = setting(
        None, "Ignore a classifier's labels whose probability is below this.", at_least=0, at_most=1
    )


def evaluate(
    model: object,
    data: Any,
    *,
    task: Task | None = None,
    among: int | None = None,
    method: AnalogyMethod = "add",
    measure: Measure = "cosine",
    k: int = 10,
    top: int | None = None,
    threshold: float | None = None,
    parses: PathLike | Sequence[PathLike] | None = None,
    languages: Sequence[str] | None = None,
    columns: Sequence[str | int] | None = None,
    encoding: str = "utf-8",
    format: Format | None = None,
    column: str | int | None = None,
    label_column: str | int | None = None,
    header: bool | None = None,
    relabel: Mapping[Any, Any] | None = None,
    label_separator: str | None = None,
    label_prefix: str | None = None,
) -> Evaluation:
    """Scores `Vectors` or a model on a test file, or on a standard set given by name.

    For a classifier, `data` may also be `(texts, labels)`. With `top` or `threshold`, the result is
    the precision and recall of each text's `top` labels that reach `threshold`.

    Next-item prediction and joint models take data in the form that `fit` does, and `languages`
    names the languages of a table or a dictionary. A sentence encoder also takes scored pairs, with
    their `columns`. For selectional preference, `parses` names CoNLL-U files in which to find each
    verb's typical subjects and objects.

    `encoding` and the options after it are those of `read_labelled`.
    """
    result = run_test(
        model,
        data,
        task=task,
        among=among,
        method=method,
        measure=measure,
        k=k,
        top=top,
        threshold=threshold,
        parses=parses,
        languages=languages,
        columns=columns,
        encoding=encoding,
        format=format,
        column=column,
        label_column=label_column,
        header=header,
        relabel=relabel,
        label_separator=label_separator,
        label_prefix=label_prefix,
    )
    return result._without_items()


def run_test(
    model: object,
    data: Any,
    *,
    parses: PathLike | Sequence[PathLike] | None = None,
    languages: Sequence[str] | None = None,
    columns: Sequence[str | int] | None = None,
    **settings: Any,
) -> ItemizedEvaluation:
    """`settings` are those of `EvaluationOptions` and of `LabelledOptions`."""
    for_files = settings.keys() & LabelledOptions._declared.keys()
    reading = LabelledOptions(**{name: settings.pop(name) for name in for_files})
    options = EvaluationOptions(**settings)
    if isinstance(model, PairScorer):
        return evaluate_joint(model, data, options.task, languages, reading)
    if options.task in ("retrieval", "dictionary", "transfer", "bleu"):
        _refuse(f"{options.task} needs a joint model", model)

    name = name_of(data)
    if standard := standard_set(data):
        data = datasets.path(standard.name)
        options.set_params(task=options.task or standard.task)
        reading = LabelledOptions()  # The options describe the user's files.
    task = options.task or default_task(model)

    is_in_memory = not isinstance(data, str | os.PathLike)
    if columns or (is_in_memory and can_encode(model) and task in (None, "phrases")):
        if options.task not in (None, "phrases") or standard:
            raise SettingError("columns are those of two texts and a score, in a file of your own")
        encoder = model if can_encode(model) else Additive().fit(_vectors_of(model))
        file_options = file_options_of(reading, "scored pairs")
        return evaluate_scored_pairs(encoder, data, columns, file_options, name)
    if task == "classification":
        if not isinstance(model, Classifier):
            _refuse("labelled texts need a classifier", model)
        if options.k != EvaluationOptions().k:
            message = "-k (k=) is for next items; for precision and recall at k, give --top (top=)"
            warnings.warn(message, stacklevel=3)
        return evaluate_classifier(model, data, reading, name, options.top, options.threshold)
    if task == "next-item":
        vectors = _vectors_of(model)
        sequences = as_corpus(data, vectors._keys.tokenizer, file_options_of(reading, task))
        among = vectors._checked_among(options.among)
        return evaluate_next_item(vectors, sequences._require_tokens(), name, among, options.k)
    if is_in_memory:
        _refuse("a test is a name or a path", data)
    if task == "perplexity":
        if not isinstance(model, LanguageModel):
            _refuse("perplexity needs a language model", model)
        return evaluate_perplexity(model, data, name, file_options_of(reading, task))
    rows = read_rows(data, encoding_of(reading, "a test of words or phrases"))
    return _evaluate_rows(model, rows, name, options, parses)


def default_task(model: object) -> Task | None:
    """The task that the kind of model implies, if it implies one."""
    if isinstance(model, Classifier) and model._has_classes():
        return "classification"
    return "perplexity" if isinstance(model, LanguageModel) else None


def tasks_for(model: object) -> tuple[Task, ...]:
    """The tasks whose standard sets suit the model."""
    if isinstance(model, LanguageModel):
        return ("perplexity",)
    if isinstance(model, Encoder):
        return ("phrases",)
    if isinstance(model, Classifier):
        return ("classification",)
    return "similarity", "analogy", "synonyms", "categories", "preference"


def _evaluate_rows(
    model: object,
    rows: list[ItemRow],
    name: str,
    options: EvaluationOptions,
    parses: PathLike | Sequence[PathLike] | None,
) -> ItemizedEvaluation:
    if can_encode(model) and options.task in (None, "phrases"):
        return evaluate_phrases(model, rows, name)
    vectors = _vectors_of(model)
    task = options.task or _infer_task(rows, vectors)
    if task == "similarity" and are_sentence_pairs(rows, vectors):
        if options.task is None:
            task = "phrases"
        else:
            warnings.warn(
                f"{name} holds pairs of sentences, each of which is looked up as one word; to add "
                "up their words' vectors, give --task phrases (task='phrases')",
                stacklevel=4,
            )
    default_among = USUAL_AMONG if task == "analogy" else len(vectors)
    among = min(options.among or default_among, len(vectors))
    if task == "phrases":
        return evaluate_phrases(Additive().fit(vectors), rows, name)
    if task == "analogy":
        return evaluate_analogies(vectors, rows, name, among, options.method)
    if task == "categories":
        return evaluate_categories(vectors, rows, name, among)
    if task == "preference":
        return evaluate_preference(vectors, rows, name, among, parses)
    if task == "synonyms":
        return evaluate_synonyms(vectors, rows, name, among, options.measure)
    return evaluate_similarity(vectors, rows, name, among, options.measure)


def _vectors_of(model: Any) -> Vectors:
    vectors = model.vectors if hasattr(type(model), "vectors") else model
    if not isinstance(vectors, Vectors):
        _refuse("evaluate takes Vectors or a model", model)
    return vectors


def _infer_task(rows: list[ItemRow], vectors: Vectors) -> Task:
    width = usual_width(rows)
    has_ratings = any(is_numeric_column(rows, column) for column in range(1, width))
    only_integers = all(field.lstrip("-").isdigit() for row in rows for field in row.fields)
    if phrases_header(rows):
        return "phrases"
    if are_choices(rows) and not only_integers:
        return "synonyms"
    if analogy_header(rows) or (width == 4 and only_integers and vectors._keys.are_integers):
        return "analogy"
    if categories_header(rows) or (width == 2 and not has_ratings):
        return "categories"
    if are_slots(rows):
        return "preference"
    if width >= 4 and not has_ratings:
        return "analogy"
    return "similarity"


def _refuse(requirement: str, given: object) -> NoReturn:
    raise SettingError(f"{requirement}, not {type(given).__name__}")
