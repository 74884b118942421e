"""Compares the composition models on phrase similarity, and at predicting observed phrases.

python examples/compare_compositions.py wiki17m.txt.xz
"""

import collections
import csv
import sys

import numpy as np
import smart_open

import vsmcore as vsm
from vsmcore import composition

N_FUNCTION_WORDS = 100  # The most frequent words, which are passed over as nouns.


def table_of(name: str) -> list[dict[str, str]]:
    with smart_open.open(vsm.datasets.path(name)) as file:
        return list(csv.DictReader(file, delimiter=" "))


def content_phrases(
    phrases: vsm.Vectors, vocabulary: vsm.Vocabulary, slots: list[int]
) -> list[str]:
    def is_content(word: str) -> bool:
        return word.isalpha() and vocabulary[word] >= N_FUNCTION_WORDS

    return [key for key in phrases.keys if all(is_content(key.split()[at]) for at in slots)]


def mean_cosine(found: np.ndarray, wanted: np.ndarray) -> float:
    lengths = np.linalg.norm(found, axis=1) * np.linalg.norm(wanted, axis=1)
    return float(np.mean((found * wanted).sum(axis=1) / lengths))


def print_row(*cells: object) -> None:
    print("|", " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells), "|")


def main(text: str) -> None:
    corpus = vsm.Corpus.from_text(text, min_count=5)
    space = vsm.CountModel(dim=100).fit(corpus)
    words = space.vectors

    rows = [row for row in table_of("ml2010") if row["type"] == "adjectivenouns"]
    adjectives = sorted({row[f"s{side}lemma1"] for row in rows for side in (1, 2)})
    observed = space.phrase_vectors(corpus, [f"{adjective} *" for adjective in adjectives])
    seen, train, test = collections.Counter[str](), [], []
    for key in content_phrases(observed, space.vocabulary, [1]):
        seen[key.split()[0]] += 1
        (train if seen[key.split()[0]] % 5 else test).append(key)  # Each adjective's every fifth.
    print(f"{len(train):,} adjective-noun phrases to learn from, and {len(test):,} held out\n")

    print_row("Model", "Held-out cosine", "ml2010 adjectives", "ml2008", "gs2011", "sick")
    print_row(*["---"] * 6)
    for name in [
        "Additive",
        "Multiplicative",
        "WeightedAdditive",
        "Combined",
        "Dilation",
        "FullAdditive",
        "LexicalFunction",
    ]:
        model = getattr(composition, name)(normalize=True).fit(words, observed.subset(train))
        adjective_score = vsm.evaluate(model, "ml2010").sections["adjectivenouns"].score
        others = [] if name == "LexicalFunction" else ["ml2008", "gs2011", "sick"]
        scores = [vsm.evaluate(model, one).score for one in others] or [""] * 3
        print_row(name, mean_cosine(model.encode(test), observed[test]), adjective_score, *scores)

    verbs = sorted({row[role] for row in table_of("gs2011") for role in ("verb", "landmark")})
    clauses = space.phrase_vectors(corpus, [f"* {verb} *" for verb in verbs], min_count=1, gap=1)
    clauses = content_phrases(clauses, space.vocabulary, [0, 2])
    for kind in (composition.Relational, composition.Kronecker):
        result = vsm.evaluate(kind(normalize=True).fit(words, clauses), "gs2011")
        print_row(kind.__name__, "", "", "", result.score, "")


if __name__ == "__main__":
    main(*sys.argv[1:])
