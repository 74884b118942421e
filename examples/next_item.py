"""Chooses a noise exponent for item vectors, by how often a basket's last item is foreseen.

python examples/next_item.py [BASKETS]

The file has a basket on each line. Without one, baskets are generated.
"""

import sys

import numpy as np

import vsmcore as vsm


def generated_baskets() -> list[list[int]]:
    """Each keeps to one of 20 aisles of 25 items, whose first items sell best."""
    random, popularity = np.random.default_rng(0), 1 / np.arange(3, 28)
    return [
        (25 * aisle + random.choice(25, 5, replace=False, p=popularity / popularity.sum())).tolist()
        for aisle in random.integers(20, size=5000)
    ]


def main(path: str | None = None) -> None:
    baskets = list(vsm.Corpus.from_text(path)) if path else generated_baskets()
    tenth = len(baskets) // 10
    train, validation, test = baskets[: -2 * tenth], baskets[-2 * tenth : -tenth], baskets[-tenth:]
    models = {
        str(exponent): vsm.Word2Vec(dim=32, whole_sequence=True, noise_exponent=exponent).fit(train)
        for exponent in (0.75, 0, -0.5)
    }
    print(comparison := vsm.compare(models, validation, task="next-item"))
    best = max(models, key=lambda name: comparison.models[name].score)
    hit_rate = vsm.evaluate(models[best], test, task="next-item").score
    print(f"With {best}, the hit rate at 10 on the test baskets is {hit_rate:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
