"""What is timed. Each job imports only the library that it measures."""

import contextlib
import time
from collections.abc import Callable
from typing import Any, TypeVar
from unittest import mock

T = TypeVar("T")
Figures = dict[str, float]

N_QUERIES = 1000


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def vsmcore_train(text: str, output: str, **settings: Any) -> Figures:
    import vsmcore as vsm

    corpus = vsm.Corpus.from_text(text, threads=settings["threads"])
    model, seconds = timed(lambda: vsm.Word2Vec(device="cpu", **settings).fit(corpus))
    model.vectors.save(output)
    return {"words_per_second": corpus.n_tokens * model.epochs / seconds}


def gensim_train(text: str, output: str, **settings: Any) -> Figures:
    from gensim.models import Word2Vec

    is_tree, rate = settings["loss"] == "hs", settings["learning_rate"]
    model = Word2Vec(
        sg=settings["architecture"] == "skipgram",
        hs=is_tree,
        negative=0 if is_tree else settings["negatives"],
        vector_size=settings["dim"],
        alpha=rate,
        min_alpha=rate * 1e-4,
        workers=settings["threads"],
        **{name: settings[name] for name in ("window", "sample", "min_count", "seed")},
    )
    model.build_vocab(corpus_file=text)
    tokens, epochs = model.corpus_total_words, settings["epochs"]
    _, seconds = timed(lambda: model.train(corpus_file=text, total_words=tokens, epochs=epochs))
    model.wv.save_word2vec_format(output, binary=True)
    return {"words_per_second": tokens * epochs / seconds}


def gensim_phrases(text: str) -> Figures:
    from gensim.models.phrases import Phrases
    from gensim.models.word2vec import LineSentence

    frozen = Phrases(LineSentence(text), threshold=0.5, scoring="npmi").freeze()
    return {"phrases": len(frozen.phrasegrams), "tokens": sum(map(len, frozen[LineSentence(text)]))}


def vsmcore_phrases(text: str) -> Figures:
    import vsmcore as vsm

    corpus = vsm.Corpus.from_text(text).with_phrases()
    return {"phrases": len(corpus.phrases), "tokens": corpus.n_tokens}


def vsmcore_query(path: str) -> Figures:
    import vsmcore as vsm

    vectors, loading = timed(lambda: vsm.Vectors.load(path))
    _, querying = timed(lambda: vectors.nearest(vectors.keys[:N_QUERIES]))
    return {"load_seconds": loading, "query_seconds": querying}


def gensim_query(path: str) -> Figures:
    from gensim.models import KeyedVectors

    vectors, loading = timed(lambda: KeyedVectors.load_word2vec_format(path))
    keys = vectors.index_to_key[:N_QUERIES]
    _, querying = timed(lambda: [vectors.most_similar(key) for key in keys])
    return {"load_seconds": loading, "query_seconds": querying}


def vsmcore_train_lm(corpus: str, **settings: Any) -> Figures:
    import vsmcore as vsm

    model = vsm.NeuralLM(device="cpu", **settings).fit(corpus)
    return {"words_per_second": model.history[0].words_per_second}


def first_seconds_of(model: Any, corpus: Any, seconds: float) -> float:
    """The words a second of a neural model, from its third batch on. Then it is stopped."""
    from vsmcore.nn.optimizers import Optimizer

    step, marks = Optimizer.step, []

    def timed_step(optimizer: Optimizer, n_examples: int, *rest: Any) -> None:
        step(optimizer, n_examples, *rest)
        marks.append((time.perf_counter(), n_examples))
        if len(marks) > 3 and marks[-1][0] - marks[1][0] > seconds:
            raise TimeoutError

    with mock.patch.object(Optimizer, "step", timed_step), contextlib.suppress(TimeoutError):
        model.fit(corpus)
    return sum(count for _, count in marks[2:]) / (marks[-1][0] - marks[1][0])
