"""Retrieval, word translation and BLEU, for the models that score pairs."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, SettingError
from vsmcore._protocols import ConditionalModel, ImageModel, MultilingualModel, PairScorer
from vsmcore.evaluation import statistics
from vsmcore.evaluation.inputs import encoding_of, file_options_of, name_of
from vsmcore.evaluation.perplexity import perplexity_result
from vsmcore.evaluation.result import ItemizedEvaluation
from vsmcore.evaluation.transfer import evaluate_transfer
from vsmcore.joint import retrieval
from vsmcore.text.dictionaries import pairs_in
from vsmcore.text.file_options import Reading
from vsmcore.text.keys import Key
from vsmcore.text.labelled import LabelledOptions
from vsmcore.text.tokenizer import Tokenizer

Sentence = str | Sequence[Key]


def evaluate_joint(
    model: PairScorer,
    data: Any,
    task: str | None,
    languages: Sequence[str] | None,
    reading: LabelledOptions,
) -> ItemizedEvaluation:
    if isinstance(model, MultilingualModel):
        return _evaluate_multilingual(model, data, task, languages, reading)
    if not (isinstance(data, tuple | list) and len(data) == 2):
        raise SettingError("expected a pair of the same form as this model's fit takes")
    if isinstance(model, ConditionalModel):
        return _evaluate_conditional(model, data[0], data[1], task, reading)
    if isinstance(model, ImageModel):
        return _evaluate_captions(model, data[0], data[1], task, encoding_of(reading, "captions"))
    raise SettingError(f"there are no tests for {type(model).__name__}")


def _checked_task(task: str | None, *tasks: str) -> str:
    """The first of `tasks` is the default."""
    if task is not None and task not in tasks:
        raise SettingError(f"this model's tasks are {', '.join(tasks)}, not {task}")
    return task or tasks[0]


def _keywords_of(reading: LabelledOptions, task: str) -> Reading:
    return cast(Reading, file_options_of(reading, task).get_params())


def _evaluate_multilingual(
    model: MultilingualModel,
    data: Any,
    task: str | None,
    languages: Sequence[str] | None,
    reading: LabelledOptions,
) -> ItemizedEvaluation:
    task = _checked_task(task, "retrieval", "dictionary", "transfer")
    if task == "transfer":
        return evaluate_transfer(model, data, name_of(data), reading)
    if task == "dictionary":
        pairs = pairs_in(data, encoding_of(reading, "a dictionary"), languages)
        return _word_translation(model, pairs, languages, name_of(data))
    return _sentence_retrieval(model, data, languages, _keywords_of(reading, task))


def _evaluate_conditional(
    model: ConditionalModel, sources: Any, targets: Any, task: str | None, reading: LabelledOptions
) -> ItemizedEvaluation:
    task = _checked_task(task, "bleu", "perplexity")
    options = _keywords_of(reading, task)
    if task == "perplexity":
        blocks = model._scored(sources, targets, options)
        return perplexity_result(blocks, model._lexicon.unknown, name_of(targets))
    hypotheses, references = model._generated_and_references(sources, targets, options)
    return _bleu(name_of(targets), hypotheses, references, Tokenizer(), keep_punctuation=True)


def _evaluate_captions(
    model: ImageModel, images: Any, captions: Any, task: str | None, encoding: str
) -> ItemizedEvaluation:
    """The score of retrieval is the recall of captions at 1. BLEU ignores punctuation."""
    if _checked_task(task, "retrieval", "bleu") == "bleu":
        hypotheses, references = model._captions_and_references(images, captions, encoding)
        tokenizer = Tokenizer("punctuation", lowercase=True)
        return _bleu("captions", hypotheses, references, tokenizer, keep_punctuation=False)
    caption_ranks, image_ranks = model._ranks(images, captions, encoding)
    sections = [_recall_at(k, caption_ranks, f"captions at {k}") for k in (1, 5, 10)]
    sections += [_recall_at(k, image_ranks, f"images at {k}") for k in (1, 5, 10)]
    return statistics.with_sections(sections[0], sections)


def _sentence_retrieval(
    model: MultilingualModel, data: Any, languages: Sequence[str] | None, options: Reading
) -> ItemizedEvaluation:
    """The score is from the first language to the second. The sections add the reverse and CSLS."""
    vectors = model._encode_pairs(data, languages, options)
    first, second = vectors
    rows = np.arange(len(vectors[first]))
    sections = []
    for source, target in ((first, second), (second, first)):
        for measure in ("cosine", "csls"):
            ranks = retrieval.ranks(vectors[source], vectors[target], rows, rows, measure)
            sections.append(_recall_at(1, ranks, f"{source} to {target}, {measure}"))
    return statistics.with_sections(sections[0], sections)


def _word_translation(
    model: MultilingualModel,
    pairs: Sequence[tuple[Key, Key]],
    languages: Sequence[str] | None,
    name: str,
) -> ItemizedEvaluation:
    """A word is covered if it and one of its translations are known. Any of those is right."""
    if not languages or isinstance(languages, str) or len(languages) != 2:
        raise SettingError(
            "give the dictionary's two languages, as in --languages en,de (languages=['en', 'de'])"
        )
    if not pairs:
        raise DataError(f"{name} is empty")
    source, target = languages
    source_words = model.word_vectors(source)
    target_words = model.word_vectors(target)
    answers: dict[Key, set[Key]] = {word: set() for word, _ in pairs}
    for word, translation in pairs:
        if translation in target_words:
            answers[word].add(target_words.keys[target_words.index(translation)])
    covered = np.array([word in source_words and bool(answers[word]) for word in answers])
    queries = [word for word, is_covered in zip(answers, covered, strict=True) if is_covered]
    credit = np.zeros(len(answers))
    if queries:
        best = [nearest[0][0] for nearest in model.translate(queries, source, target, 1)]
        credit[covered] = [key in answers[word] for word, key in zip(queries, best, strict=True)]
    return statistics.accuracy(name, "dictionary", credit, covered)


def _recall_at(k: int, ranks: NDArray[np.int64], name: str) -> ItemizedEvaluation:
    return statistics.accuracy(name, "retrieval", ranks <= k, ranks > 0, "recall")


def _bleu(
    name: str,
    hypotheses: Sequence[Sentence],
    references: Sequence[Sequence[Sentence]],
    tokenizer: Tokenizer,
    keep_punctuation: bool,
) -> ItemizedEvaluation:
    """BLEU-4 from 0 to 100, on tokens. The bootstrap draws sentences."""
    from sacrebleu import BLEU

    def tokenized(text: Sentence) -> str:
        words = tokenizer.tokenize(text if isinstance(text, str) else " ".join(map(str, text)))
        return " ".join(word for word in words if keep_punctuation or any(map(str.isalnum, word)))

    bleu = BLEU(tokenize="none", force=True, effective_order=True)
    tallies = []
    for hypothesis, sentences in zip(hypotheses, references, strict=True):
        score = bleu.sentence_score(tokenized(hypothesis), list(map(tokenized, sentences)))
        tallies.append([*score.counts, *score.totals, score.sys_len, score.ref_len])

    def statistic(sums: NDArray[Any]) -> NDArray[np.float64]:
        rows = sums.astype(int).tolist()
        return np.array(
            [BLEU.compute_bleu(row[:4], row[4:8], *row[8:], "exp").score for row in rows]
        )

    return statistics.of_sums(name, "bleu", "bleu", np.array(tallies), statistic)
