"""How the CPU's kernels scale from one thread to all of them, beside gensim if present."""

import functools
import importlib.util
import time
from collections.abc import Callable
from typing import Any

import vsmcore as vsm
from benchmarks import jobs
from benchmarks.gpu.card import Card
from benchmarks.gpu.trials import Word2VecTrials, on_wikipedia, treebank_sample
from benchmarks.harness import print_header, print_row
from vsmcore.backend import allowed_cores

# gensim would take minutes over a whole epoch on one thread.
_GENSIM_WORDS_PER_THREAD = 1_000_000


def thread_counts(cores: int) -> list[int]:
    return [*(2**power for power in range((cores - 1).bit_length())), cores]


def word2vec_speed(trials: Word2VecTrials, threads: int, **changes: Any) -> float:
    model = trials.model(device="cpu", threads=threads, epochs=1, **changes)
    return model.fit(trials.corpus).history[0].words_per_second


def reading_speed(trials: Word2VecTrials, threads: int) -> float:
    corpus, seconds = jobs.timed(lambda: vsm.Corpus.from_text(trials.text, threads=threads))
    return corpus.n_tokens / seconds


def language_model_speed(text: vsm.Corpus, threads: int) -> float:
    model = vsm.NeuralLM(
        output="nce", dim=128, batch_size=1024, epochs=1, device="cpu", threads=threads
    )
    return model.fit(text).history[0].words_per_second


def gensim_speed(trials: Word2VecTrials, threads: int, architecture: str) -> float:
    """By `corpus_file`, its fastest way, with the whole corpus's vocabulary."""
    from gensim.models import Word2Vec

    settings = trials.settings
    model = Word2Vec(
        sg=architecture == "skipgram",
        vector_size=settings["dim"],
        window=settings["window"],
        negative=settings["negatives"],
        sample=settings["sample"],
        alpha=settings["learning_rate"],
        workers=threads,
    )
    vocabulary = trials.corpus.vocabulary
    model.build_vocab_from_freq(dict(zip(vocabulary.keys, vocabulary.counts.tolist(), strict=True)))
    # Each thread starts at a place of its own, and stops after its share of `total_words`.
    words = min(threads * _GENSIM_WORDS_PER_THREAD, trials.corpus.n_tokens)
    start = time.perf_counter()
    _, words_read = model.train(corpus_file=str(trials.text), total_words=words, epochs=1)
    return words_read / (time.perf_counter() - start)


def print_scaling(name: str, speed_on: Callable[[int], float]) -> None:
    speeds = [speed_on(threads) for threads in thread_counts(allowed_cores())]
    print_row(name, *(f"{speed / 1e6:.3g} ({speed / speeds[0]:.1f}x)" for speed in speeds))


def main(card: Card) -> None:
    print("Million words a second on each number of threads, and the gain over one thread.")
    print_header("Job", *map(str, thread_counts(allowed_cores())))
    with on_wikipedia(card) as trials:
        word2vec = functools.partial(word2vec_speed, trials)
        print_scaling("Skip-gram", word2vec)
        print_scaling("CBOW", functools.partial(word2vec, architecture="cbow"))
        print_scaling("Hierarchical softmax", functools.partial(word2vec, loss="hs"))
        print_scaling("Text to ids", functools.partial(reading_speed, trials))
        text = treebank_sample(card.size(6000, 5), not card.is_emulated)
        print_scaling("Log-bilinear, NCE", functools.partial(language_model_speed, text))
        if not importlib.util.find_spec("gensim"):
            print("\ngensim is not installed.")
            return
        gensim = functools.partial(gensim_speed, trials)
        print_scaling("gensim's skip-gram", functools.partial(gensim, architecture="skipgram"))
        print_scaling("gensim's CBOW", functools.partial(gensim, architecture="cbow"))


if __name__ == "__main__":
    main(Card.from_command_line())
