"""Repeats Baroni, Dinu and Kruszewski's "Don't count, predict!" (2014) on a corpus of yours.

python examples/count_against_predict.py wiki17m.txt.xz
"""

import sys
from collections.abc import Iterator

import vsmcore as vsm

# Each test, with the best count and the best predict model's scores on 2.8 billion tokens.
PUBLISHED = {
    "rg65": (74, 84),
    "wordsim353": (62, 75),
    "men-test": (72, 80),
    "ap": (66, 75),
    "esslli-nouns": (84, 86),
    "google": (49, 68),
}
COUNTING = [
    {"weighting": "ppmi", "reduction": "none"},
    {"weighting": "plmi", "reduction": "none"},
    {"weighting": "ppmi", "reduction": "svd"},
    {"weighting": "plmi", "reduction": "svd"},
]
PREDICTING = [
    {"loss": "ns", "sample": 1e-4},
    {"loss": "ns", "sample": 0},
    {"loss": "hs", "sample": 1e-4},
]


def models(corpus: vsm.Corpus) -> Iterator[tuple[str, dict[str, object], vsm.Vectors]]:
    for window in (2, 5):
        counts = vsm.CountModel(window=window).count(corpus)
        for settings in COUNTING:
            yield (
                f"Count, window {window}",
                settings,
                vsm.CountModel(**settings).fit(counts).vectors,
            )
        for settings in PREDICTING:
            model = vsm.Word2Vec(architecture="cbow", dim=300, window=window, **settings)
            yield f"Predict, window {window}", settings, model.fit(corpus).vectors


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main(text: str) -> None:
    print_row("Model", *PUBLISHED)
    print_row(*["---"] * (1 + len(PUBLISHED)))
    for name, settings, vectors in models(vsm.Corpus.from_text(text, min_count=5)):
        scores = (f"{100 * vsm.evaluate(vectors, test).score:.0f}" for test in PUBLISHED)
        print_row(", ".join([name, *map(str, settings.values())]), *scores)
    for side, name in enumerate(["count", "predict"]):
        print_row(f"Published, best {name}", *(pair[side] for pair in PUBLISHED.values()))


if __name__ == "__main__":
    main(*sys.argv[1:])
