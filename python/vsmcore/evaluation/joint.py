"""Retrieval, word translation and BLEU, for the models that join two kinds of things."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, SettingError
from vsmcore.evaluation import statistics
from vsmcore.evaluation.perplexity import evaluation_of
from vsmcore.evaluation.result import Tried
from vsmcore.evaluation.transfer import evaluate_transfer
from vsmcore.joint import BilingualModel, ConditionalLM, ImageTextModel, retrieval, texts
from vsmcore.text.dictionaries import pairs_in
from vsmcore.text.tokenizer import Tokenizer

JointModel = BilingualModel | ConditionalLM | ImageTextModel


def evaluate_joint(
    model: JointModel, data: Any, task: str | None, languages: Sequence[str] | None, encoding: str
) -> Tried:
    name = os.path.basename(data) if isinstance(data, str | os.PathLike) else "texts"
    tasks: dict[str, Any]
    if isinstance(model, BilingualModel):
        tasks = {
            "retrieval": lambda: _translations(model, data, languages, encoding),
            "dictionary": lambda: _dictionary(
                model, pairs_in(data, encoding, languages), languages, name
            ),
            "transfer": lambda: evaluate_transfer(model, data, name, encoding),
        }
    elif not (isinstance(data, tuple | list) and len(data) == 2):
        raise SettingError("expected a pair of the same form as this model's fit takes")
    elif isinstance(model, ConditionalLM):
        tasks = {
            "bleu": lambda: _generated(model, data[0], data[1], encoding),
            "perplexity": lambda: _perplexity(model, data[0], data[1], encoding),
        }
    else:
        tasks = {
            "retrieval": lambda: _recall(model, data[0], data[1], encoding),
            "bleu": lambda: _captions(model, data[0], data[1], encoding),
        }
    if task is not None and task not in tasks:
        raise SettingError(f"this model's tasks are {', '.join(tasks)}, not {task}")
    return tasks[task or next(iter(tasks))]()  # type: ignore[no-any-return]


def _translations(
    model: BilingualModel, data: Any, languages: Sequence[str] | None, encoding: str
) -> Tried:
    """From the first language to the second. The sections have each way, and CSLS."""
    vectors = model._encode_pairs(data, languages, {"encoding": encoding})
    first, second = vectors
    numbers = np.arange(len(vectors[first]))
    parts = []
    for a, b in ((first, second), (second, first)):
        for measure in ("cosine", "csls"):
            ranks = retrieval.ranks(vectors[a], vectors[b], numbers, numbers, measure)
            parts.append(_within(f"{a} to {b}, {measure}", ranks, 1))
    return statistics.with_sections(parts[0], parts)


def _dictionary(
    model: BilingualModel, pairs: list[Any], languages: Sequence[str] | None, name: str
) -> Tried:
    """A word is covered if it and one of its translations are known. Any of those is right."""
    if not languages or isinstance(languages, str) or len(languages) != 2:
        raise SettingError("give the dictionary's two languages, as in languages=['en', 'de']")
    if not pairs:
        raise DataError(f"{name} is empty")
    source, target = languages
    own, other = model.word_vectors(source), model.word_vectors(target)
    wanted: dict[Any, set[Any]] = {}
    for word, translation in pairs:
        known = [other.keys[other.index(translation)]] if translation in other else []
        wanted.setdefault(word, set()).update(known)
    covered = np.array([word in own and bool(known) for word, known in wanted.items()])
    asked = [word for word, is_covered in zip(wanted, covered, strict=True) if is_covered]
    credit = np.zeros(len(wanted))
    found = model.translate(asked, source, target, 1) if asked else []
    credit[covered] = [best[0][0] in wanted[word] for word, best in zip(asked, found, strict=True)]
    return statistics.accuracy(name, "dictionary", credit, covered)


def _recall(model: ImageTextModel, images: Any, captions: Any, encoding: str) -> Tried:
    """The score is that of captions at 1."""
    both = model._ranks(images, captions, encoding)
    found = zip(("captions", "images"), both, strict=True)
    parts = [_within(f"{kind} at {k}", ranks, k) for kind, ranks in found for k in (1, 5, 10)]
    return statistics.with_sections(parts[0], parts)


def _within(name: str, ranks: NDArray[Any], k: int) -> Tried:
    return statistics.accuracy(name, "retrieval", ranks <= k, ranks > 0, "recall")


def _perplexity(model: ConditionalLM, sources: Any, targets: Any, encoding: str) -> Tried:
    blocks = model._scored(sources, targets, {"encoding": encoding})
    return evaluation_of(blocks, model._lexicon, os.path.basename(texts.name_of(targets, "texts")))


def _generated(model: ConditionalLM, sources: Any, targets: Any, encoding: str) -> Tried:
    found, references = model._generated_and_references(sources, targets, {"encoding": encoding})
    return _bleu(os.path.basename(texts.name_of(targets, "texts")), found, references, Tokenizer())


def _captions(model: ImageTextModel, images: Any, captions: Any, encoding: str) -> Tried:
    """Marks of punctuation are left out, as is usual for captions."""
    found, references = model._captions_and_references(images, captions, encoding)
    tokenizer = Tokenizer("punctuation", lowercase=True)
    return _bleu("captions", found, references, tokenizer, has_marks=False)


def _bleu(
    name: str,
    found: list[Any],
    references: list[list[Any]],
    tokenizer: Tokenizer,
    has_marks: bool = True,
) -> Tried:
    """BLEU-4 from 0 to 100, on tokens. The bootstrap draws sentences."""
    from sacrebleu import BLEU

    def line(text: Any) -> str:
        words = tokenizer.tokenize(text if isinstance(text, str) else " ".join(map(str, text)))
        return " ".join(word for word in words if has_marks or any(map(str.isalnum, word)))

    bleu = BLEU(tokenize="none", force=True, effective_order=True)
    each = (
        bleu.sentence_score(line(own), list(map(line, wanted)))
        for own, wanted in zip(found, references, strict=True)
    )
    tallies = np.array([[*one.counts, *one.totals, one.sys_len, one.ref_len] for one in each])

    def statistic(sums: NDArray[Any]) -> NDArray[Any]:
        rows = sums.astype(int).tolist()
        return np.array(
            [BLEU.compute_bleu(row[:4], row[4:8], *row[8:], "exp").score for row in rows]
        )

    return statistics.of_sums(name, "bleu", "bleu", tallies, statistic)
