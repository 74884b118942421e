"""Everything that a .vsm file can hold. A class is imported when it is first needed."""

import importlib
from typing import Any, NamedTuple


class Entry(NamedTuple):
    module: str
    name: str
    command: str | None = None  # Under `vsmcore train`.

    def load(self) -> Any:
        return getattr(importlib.import_module(f"vsmcore.{self.module}"), self.name)


# By the class's `_kind`, which names it in files for ever.
REGISTRY = {
    "corpus": Entry("text", "Corpus"),
    "vectors": Entry("vectors", "Vectors"),
    "word2vec": Entry("words", "Word2Vec", "word2vec"),
    "doc2vec": Entry("words", "Doc2Vec", "doc2vec"),
    "counts": Entry("words", "Counts"),
    "count-model": Entry("words", "CountModel", "counts"),
    "ranking-embeddings": Entry("words", "RankingEmbeddings"),
    "ngram-lm": Entry("lm", "NgramLM", "ngram"),
    "neural-lm": Entry("lm", "NeuralLM", "neural-lm"),
    "mixture-lm": Entry("lm", "MixtureLM"),
    "reranker": Entry("lm", "Reranker"),
    "linear": Entry("sentences", "LinearClassifier", "linear"),
    "dcnn": Entry("sentences", "DCNN", "dcnn"),
    "recursive": Entry("sentences", "RecursiveNet", "recursive"),
    "sentence-encoder": Entry("joint", "SentenceEncoder", "sentence-encoder"),
    "bilingual": Entry("joint", "BilingualModel", "bilingual"),
    "conditional-lm": Entry("joint", "ConditionalLM", "conditional-lm"),
    "image-text": Entry("joint", "ImageTextModel", "image-text"),
    "additive": Entry("composition", "Additive"),
    "combined": Entry("composition", "Combined"),
    "decomposition": Entry("composition", "Decomposition"),
    "dilation": Entry("composition", "Dilation"),
    "full-additive": Entry("composition", "FullAdditive"),
    "kronecker": Entry("composition", "Kronecker"),
    "lexical-function": Entry("composition", "LexicalFunction"),
    "multiplicative": Entry("composition", "Multiplicative"),
    "relational": Entry("composition", "Relational"),
    "weighted-additive": Entry("composition", "WeightedAdditive"),
}

# Classes with another library's interface. They open with `vsm.load`, but are not `Model`s.
COMPAT_REGISTRY = {"gensim-phrases": Entry("compat.gensim.models.phrases", "Phrases")}
