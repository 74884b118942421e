"""The classes and functions that a file of gensim's may name, and what each stands for."""

from vsmcore.compat.gensim.pickles.stand_ins import Name


def _names(modules: list[str], *names: str) -> set[Name]:
    return {Name(module, name) for module in modules for name in names}


def _of_gensim(module: str, *names: str) -> set[Name]:
    return _names([f"gensim.models.{module}"], *names)


_BUILTINS = ["builtins", "__builtin__"]
_NUMPY_CORE = ["numpy.core.multiarray", "numpy._core.multiarray"]

SETS = _names(_BUILTINS, "set", "frozenset")
# Python 3.4 wrote the wrong module for these.
DICTS = _names(["collections", "UserString"], "defaultdict", "OrderedDict")
BYTES = _names(_BUILTINS, "bytes") | _names(["_codecs"], "encode")

DTYPE = Name("numpy", "dtype")
SCALARS = _names(_NUMPY_CORE, "scalar")
ARRAYS = _names(_NUMPY_CORE, "_reconstruct")
BUFFER_ARRAYS = _names(["numpy.core.numeric", "numpy._core.numeric"], "_frombuffer")

SCORERS = {
    Name("gensim.models.phrases", "original_scorer"): "default",
    Name("gensim.models.phrases", "npmi_scorer"): "npmi",
}

_KEYED_VECTORS = ["KeyedVectors", "Word2VecKeyedVectors", "EuclideanKeyedVectors"]
_KEYED_VECTORS += ["WordEmbeddingsKeyedVectors", "Doc2VecKeyedVectors"]
_FASTTEXT = ["gensim.models.fasttext", "gensim.models.wrappers.fasttext"]
_SAVED_CLASSES = {
    "Word2Vec": _of_gensim("word2vec", "Word2Vec"),
    "Doc2Vec": _of_gensim("doc2vec", "Doc2Vec"),
    "FastText": _names(_FASTTEXT, "FastText"),
    "KeyedVectors": _of_gensim("keyedvectors", *_KEYED_VECTORS),
    "FastTextKeyedVectors": _names(
        [*_FASTTEXT, "gensim.models.keyedvectors"], "FastTextKeyedVectors"
    ),
    "Phrases": _of_gensim("phrases", "Phrases"),
    "FrozenPhrases": _of_gensim("phrases", "FrozenPhrases", "Phraser"),
}
# What a file may hold as a whole, by the name of the class in gensim 4.
CLASSES = {name: kind for kind, names in _SAVED_CLASSES.items() for name in names}

ALLOWED = frozenset().union(
    CLASSES,
    SCORERS,
    SETS | DICTS | BYTES | SCALARS | ARRAYS | BUFFER_ARRAYS,
    _names(["numpy"], "dtype", "ndarray", "memmap"),
    _names(["numpy.core.memmap"], "memmap"),
    # The parts of gensim 3's models.
    _of_gensim("word2vec", "Word2VecVocab", "Word2VecTrainables", "Vocab"),
    _of_gensim("fasttext", "FastTextVocab", "FastTextTrainables"),
    _of_gensim("doc2vec", "Doc2VecVocab", "Doc2VecTrainables", "Doctag", "DocvecsArray"),
    _of_gensim("keyedvectors", "Vocab", "CompatVocab"),
    # None of these is of any use here.
    _names(_BUILTINS, "hash", "int", "long"),
    _names(["gensim.utils"], "call_on_class_only"),
    _names(["numpy.random"], "__RandomState_ctor"),
    _names(["numpy.random._pickle"], "__randomstate_ctor", "__generator_ctor"),
    _names(["numpy.random._pickle"], "__bit_generator_ctor"),
    _names(["numpy.random._mt19937"], "MT19937"),
    _names(["numpy.random._pcg64"], "PCG64"),
    _names(["numpy.random.bit_generator"], "SeedSequence", "__pyx_unpickle_SeedSequence"),
    _names(["pathlib", "pathlib._local"], "PosixPath", "WindowsPath"),  # In `lifecycle_events`.
)
