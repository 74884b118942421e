"""Generated text whose structure a model should find."""

import numpy as np

N_TOPICS = 8
WORDS_PER_TOPIC = 10


def topic_sentences(count=2000, length=12, seed=0):
    """Each sentence keeps to one topic. Word 3 of topic 5 is `t5w3`."""
    random = np.random.default_rng(seed)
    return [
        [f"t{topic}w{word}" for word in random.integers(WORDS_PER_TOPIC, size=length)]
        for topic in random.integers(N_TOPICS, size=count)
    ]


def topic_purity(vectors):
    """The share of each word's five nearest that are of its own topic. Chance is about 0.11."""
    found = vectors.nearest(vectors.keys, 5)
    return np.mean(
        [
            [key[:2] == word[:2] for key, _ in near]
            for word, near in zip(vectors.keys, found, strict=True)
        ]
    )


def as_text(sentences):
    return "".join(" ".join(sentence) + "\n" for sentence in sentences)
