"""What `KeyedVectors.load` returns for a file that `Word2Vec.save` wrote.

gensim returns the model, and vsmcore's first release returned its vectors. This is both.
"""

from typing import Any

from vsmcore import _storage
from vsmcore.compat.gensim.embeddings.table import Floats
from vsmcore.compat.gensim.models.keyedvectors import KeyedVectors
from vsmcore.compat.gensim.models.word2vec import Word2Vec
from vsmcore.text.keys import Key

_SET_ON_VECTORS = {"vectors", "vectors_lockf", "index_to_key", "key_to_index", "expandos", "norms"}


@KeyedVectors.register
class Word2VecAsVectors(Word2Vec):
    """A `Word2Vec` that passes on to `wv` whatever only `KeyedVectors` have."""

    def __getattr__(self, name: str) -> Any:
        if name == "wv" or name.startswith("_"):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self.wv, name)

    def __setattr__(self, name: str, value: object) -> None:
        if name in _SET_ON_VECTORS:
            setattr(self.wv, name, value)
        else:
            super().__setattr__(name, value)
        if name == "vector_size" and "wv" in vars(self):
            vars(self.wv)[name] = value

    def __len__(self) -> int:
        return len(self.wv)

    def __contains__(self, key: Key) -> bool:
        return key in self.wv

    def __getitem__(self, key_or_keys: Any) -> Floats:
        return self.wv[key_or_keys]

    def __setitem__(self, keys: Any, weights: Any) -> None:
        self.wv[keys] = weights

    def _contents(self) -> tuple[str, _storage.Contents]:
        if self.vector_size != self.layer1_size:  # Resized vectors no longer make a model.
            return self._contents_as_vectors()
        return super()._contents()


KeyedVectors._class_for_word2vec = Word2VecAsVectors
