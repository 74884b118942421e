from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self

from vsmcore.backend.word2vec_job import Text, Weights, Word2VecSpec

_Rows: TypeAlias = NDArray[np.uint32]
_Floats: TypeAlias = NDArray[np.float32]

def simd_levels() -> list[str]: ...
def word2vec(
    spec: Word2VecSpec,
    weights: Weights,
    text: Text,
    stretches: NDArray[np.int64],
    level: str,
    threads: int,
    rounds: object,
    hot_rows: tuple[int, int] = ...,
    /,
) -> tuple[float, float]: ...
def infer_documents(
    spec: Word2VecSpec,
    weights: Weights,
    text: Text,
    epochs: int,
    rates: tuple[float, float],
    vectors: NDArray[np.float32],
    level: str,
    /,
) -> None: ...
def widen(halves: NDArray[np.int16], floats: NDArray[np.float32], level: str) -> None: ...
def half_products(
    queries: _Floats, halves: NDArray[np.int16], products: _Floats, level: str, threads: int, /
) -> None: ...
def top_k(
    scores: NDArray[np.float32],
    scales: NDArray[np.float32],
    first_row: int,
    best_scores: NDArray[np.float32],
    best_rows: NDArray[np.int64],
    /,
) -> None: ...
def alias_table(weights: NDArray[np.float64], /) -> NDArray[np.uint32]: ...
def draw_from_alias_table(
    table: NDArray[np.uint32], key: int, count: int, /
) -> NDArray[np.uint32]: ...
def huffman_paths(counts: NDArray[np.int64], /) -> tuple[NDArray[np.int64], NDArray[np.uint32]]: ...
def split_tree_paths(
    vectors: NDArray[np.float32], weights: NDArray[np.float64], report: Callable[[float], object], /
) -> tuple[NDArray[np.int64], NDArray[np.uint32]]: ...

_Neighbours = tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int64]]

class Exchange:
    def __init__(
        self, after: _Neighbours, before: _Neighbours, classes: NDArray[np.int32], n_classes: int, /
    ) -> None: ...
    def improve(self, words: NDArray[np.int64], /) -> int: ...

class PairJoiner:
    def __init__(
        self, left: NDArray[np.int32], right: NDArray[np.int32], joined: NDArray[np.int32]
    ) -> None: ...
    def join(
        self, ids: NDArray[np.int32], offsets: NDArray[np.int64]
    ) -> tuple[NDArray[np.int32], NDArray[np.int64]]: ...

def count_pairs(
    ids: NDArray[np.int32],
    offsets: NDArray[np.int64],
    first: int,
    n_words: int,
    counts: NDArray[np.int64],
    min_count: int,
) -> NDArray[np.int64]: ...
def subword_buckets(
    utf8: NDArray[np.uint8], ends: NDArray[np.int64], shortest: int, longest: int, n_buckets: int
) -> tuple[NDArray[np.int64], NDArray[np.uint32]]: ...
def split_labels(
    lines: bytes, prefix: str, keeps_blank: bool, /
) -> tuple[bytes, bytes, int, int]: ...
def train_quantizer_part(
    rows: NDArray[np.float32],
    part_size: int,
    part: int,
    centroids: NDArray[np.float32],
    seed: int,
    level: str,
    /,
) -> None: ...
def quantize_rows(
    rows: NDArray[np.float32], part_size: int, centroids: NDArray[np.float32], level: str, /
) -> NDArray[np.uint8]: ...
def renumber(ids: NDArray[np.int32], new_ids: NDArray[np.int32], /) -> None: ...
def parse_vector_rows(
    text: str, dim: int, limit: int, /
) -> tuple[list[str], NDArray[np.float32], int, bool]: ...
def format_vector_rows(keys: Sequence[str], matrix: NDArray[np.float32], /) -> bytes: ...
def thin_text(
    ids: NDArray[np.int32],
    first_place: int,
    starts: NDArray[np.int64],
    chances: NDArray[np.int64],
    key: int,
    /,
) -> NDArray[np.int32]: ...
def sparse_product(
    offsets: NDArray[np.int64],
    columns: NDArray[np.int32],
    values: _Floats,
    dense: _Floats,
    product: _Floats,
    level: str,
    threads: int,
    /,
) -> None: ...

class RowCounter:
    def __init__(
        self,
        words: NDArray[np.int32],
        contexts: NDArray[np.int32],
        weights: Sequence[int],
        n_rows: int,
        n_columns: int,
        right_shift: int,
        n_old: int,
        /,
    ) -> None: ...
    def starts(self) -> NDArray[np.int64]: ...
    def count(
        self, first: int, end: int, /
    ) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int64]]: ...

_Text = tuple[NDArray[np.int32], int, int, int]

def sort_places(
    text: _Text,
    first_word: int,
    starts: NDArray[np.int64],
    records: NDArray[np.uint64],
    entries: NDArray[np.uint64],
    /,
) -> list[int]: ...
def fill_levels(
    text: _Text,
    entries: NDArray[np.uint64],
    levels: Sequence[tuple[_Rows, _Rows | None, NDArray[np.int64], int]],
    /,
) -> None: ...
def index_places(
    entries: NDArray[np.uint64], entry_of_place: _Rows, groups: NDArray[np.uint64], /
) -> None: ...
def link_places(
    entries: NDArray[np.uint64],
    entry_of_place: _Rows,
    groups: NDArray[np.uint64],
    suffixes: Sequence[_Rows],
    /,
) -> None: ...
def mark_rows(rows: _Rows, marks: NDArray[np.bool_], /) -> None: ...
def sort_ngrams(contexts: _Rows, words: _Rows, scratch: _Rows, rows: _Rows, /) -> int: ...
def kenlm_word_hashes(words: Sequence[bytes], /) -> NDArray[np.uint64]: ...
def kenlm_ngram_hashes(
    hashes_below: NDArray[np.uint64], suffixes: _Rows, first_words: _Rows, /
) -> NDArray[np.uint64]: ...
def insert_probing(
    table: NDArray[np.uint8], hashes: NDArray[np.uint64], columns: Sequence[_Rows], /
) -> None: ...
def query_report(
    text: bytes,
    offsets: NDArray[np.int64],
    ids: NDArray[np.int32],
    lengths: NDArray[np.int32],
    scores: _Floats,
    prints_words: bool,
    prints_sentences: bool,
    /,
) -> tuple[bytes, float]: ...
def pack_records(fields: Sequence[tuple[_Rows, int]], count: int, /) -> NDArray[np.uint8]: ...
def find_children(
    starts: _Rows, words: _Rows, parents: _Rows, wanted: _Rows, found: _Rows, /
) -> None: ...
def count_suffixes(suffixes: _Rows, counts: NDArray[np.int64], /) -> None: ...
def interpolate(
    starts: _Rows,
    counts: NDArray[np.int64],
    is_kept: NDArray[np.bool_] | None,
    suffixes: _Rows,
    below: _Floats,
    discounts: Sequence[float],
    per_word: float,
    probabilities: _Floats,
    shares: _Floats,
    /,
) -> None: ...
def insert_ngrams(
    table: _Rows,
    contexts: _Rows,
    words: _Rows,
    probabilities: _Floats,
    backoffs: _Floats | None,
    places: _Rows,
    /,
) -> None: ...
def pack_blocks(values: _Rows, /) -> tuple[_Rows, NDArray[np.uint8]]: ...
def extend_hashes(contexts: NDArray[np.uint64], words: _Rows, /) -> NDArray[np.uint64]: ...
def bloom_filter(
    seed: int,
    segment: int,
    n_segments: int,
    width: int,
    nodes: NDArray[np.uint64],
    values: _Rows,
    /,
) -> NDArray[np.uint8] | None: ...
def spell_ngrams(orders: Sequence[tuple[_Rows, _Rows]], first: int, ngrams: _Rows, /) -> None: ...
def find_sorted_ngrams(
    orders: Sequence[tuple[_Rows, _Rows]], ngrams: _Rows, rows: _Rows, /
) -> None: ...
def start_writeback(descriptor: int, /) -> None: ...

class ArpaWords:
    def __init__(self, words: WordIds, /) -> None: ...

def parse_arpa_rows(
    text: bytes, order: int, words: ArpaWords, /
) -> tuple[_Rows, _Floats, _Floats, int, int, int]: ...
def format_arpa_rows(
    rows: _Rows, probabilities: _Floats, backoffs: _Floats | None, words: ArpaWords, /
) -> NDArray[np.uint8]: ...

_Arrays = tuple[NDArray[np.generic], ...]

class NgramQueries:
    model: object
    start_probability: float
    def __init__(
        self,
        probabilities: _Floats,
        backoffs: _Floats,
        end: int,
        penalty: float,
        marks_dead_ends: bool,
        /,
    ) -> None: ...
    def add_hash(self, table: _Rows, is_top: bool, /) -> None: ...
    def add_linear_hash(self, table: _Rows, /) -> None: ...
    def add_trie(
        self,
        n_contexts: int,
        size: int,
        slope: int,
        starts: _Arrays,
        ranks: _Arrays,
        probabilities: _Arrays,
        backoffs: _Arrays | None,
        /,
    ) -> None: ...
    def add_bloom(
        self,
        seed: int,
        segment: int,
        n_segments: int,
        width: int,
        cells: NDArray[np.uint8],
        probabilities: _Floats,
        backoffs: _Floats,
        /,
    ) -> None: ...
    def add_kenlm_probing(
        self, markers: tuple[int, int], buckets: NDArray[np.uint8], /
    ) -> None: ...
    def add_kenlm_trie(
        self,
        markers: tuple[int, int],
        unigrams: NDArray[np.uint8],
        size: int,
        bits: tuple[int, int, int, int],
        records: NDArray[np.uint8],
        probabilities: NDArray[np.uint8],
        backoffs: NDArray[np.uint8],
        pointers: NDArray[np.uint8],
        /,
    ) -> None: ...
    def score_sentences(
        self, words: NDArray[np.int32], offsets: NDArray[np.int64], threads: int, /
    ) -> NDArray[np.float64]: ...
    def score_tokens(
        self,
        tokens: NDArray[np.int32],
        offsets: NDArray[np.int64],
        follow_start: bool,
        threads: int,
        /,
    ) -> tuple[_Floats, NDArray[np.int32]]: ...
    def score(
        self, tokens: NDArray[np.int32], positions: NDArray[np.int32], threads: int, /
    ) -> NDArray[np.float64]: ...
    def score_words(
        self,
        tokens: NDArray[np.int32],
        positions: NDArray[np.int32],
        places: NDArray[np.int64],
        words: NDArray[np.int32],
        threads: int,
        /,
    ) -> NDArray[np.float64]: ...

def kenlm_word_hash(word: str | bytes, /) -> int: ...
def kenlm_word_ids(hashes: NDArray[np.uint64], /) -> WordIds: ...

class WordScorer:
    def __init__(
        self,
        model: object,
        known_ids: Mapping[str | int, int],
        id_of: Callable[[str | int], int],
        lexicon: object,
        /,
    ) -> None: ...

class WordState:
    def __new__(cls, scorer: WordScorer, at_sentence_start: bool, /) -> Self: ...
    def advance(self, word: str | int) -> tuple[float, Self]: ...
    def finish(self) -> float: ...
    def _context_ids(self) -> tuple[int, ...]: ...
    def _lexicon(self) -> object: ...

class DecoderState: ...

class FullScoreReturn(NamedTuple):
    log_prob: float
    ngram_length: int
    oov: bool

class Decoder:
    def __contains__(self, word: str | bytes) -> bool: ...
    def perplexity(self, sentence: str | bytes) -> float: ...
    def _attach(self, model: object, words: WordIds) -> None: ...
    def BeginSentenceWrite(self, state: DecoderState) -> None: ...
    def NullContextWrite(self, state: DecoderState) -> None: ...
    def BaseScore(self, in_state: DecoderState, word: str, out_state: DecoderState) -> float: ...
    def BaseFullScore(
        self, in_state: DecoderState, word: str, out_state: DecoderState
    ) -> FullScoreReturn: ...
    def score(self, sentence: str | bytes, bos: bool = True, eos: bool = True) -> float: ...
    def full_scores(
        self, sentence: str | bytes, bos: bool = True, eos: bool = True
    ) -> Iterator[tuple[float, int, bool]]: ...

class PieceCache:
    def __init__(
        self,
        pieces: list[str],
        scores: NDArray[np.float32] | None,
        unknown_score: float,
        byte_fallback: bool,
        /,
    ) -> None: ...
    def split(
        self, texts: tuple[str, ...], library: Callable[[list[str]], list[str]], /
    ) -> tuple[NDArray[np.int32], NDArray[np.int64]]: ...
    def pieces(self, first: int, /) -> list[str]: ...
    def n_bytes(self) -> int: ...

class CharacterMap:
    def __init__(self, replacements: dict[int, str], /) -> None: ...
    def translate(self, texts: tuple[str, ...], /) -> list[str]: ...

class WordIds:
    def __init__(self, utf8: NDArray[np.uint8], ends: NDArray[np.int64], /) -> None: ...
    def find(self, word: bytes, /) -> int | None: ...
    def ids_of(
        self, lines: str | bytes, splitter: Splitter, unknown: int, /
    ) -> tuple[NDArray[np.int32], NDArray[np.int64]]: ...
    def ids_and_unseen(
        self, lines: str, splitter: Splitter, first_unseen: int, /
    ) -> tuple[
        NDArray[np.int32], NDArray[np.int64], tuple[NDArray[np.uint8], NDArray[np.int64]]
    ]: ...

class Splitter:
    def __init__(self, marks: Sequence[int], /) -> None: ...
    @staticmethod
    def for_words() -> Splitter: ...
    def split(self, text: str, /) -> list[str]: ...

def find_unassigned(text: str, /) -> list[int]: ...
def is_utf8_text(text: bytes, /) -> bool: ...
def is_unspaced(code: int, /) -> bool: ...

class CorpusEncoder:
    def __init__(self, splitter: Splitter, threads: int, /) -> None: ...
    def add_text(self, block: bytes, /) -> None: ...
    def add_tokens(self, tokens: Iterable[str], ends_line: bool = True) -> None: ...
    def add_integers(self, items: NDArray[np.int64], /) -> None: ...
    def take(self) -> tuple[NDArray[np.int32], NDArray[np.int64]]: ...
    def clear(self) -> None: ...
    def words(self, ids: NDArray[np.int64], /) -> tuple[NDArray[np.uint8], NDArray[np.int64]]: ...
    def counts(self) -> NDArray[np.int64]: ...

class Walker:
    def __init__(
        self,
        ends: NDArray[np.int32],
        weights: NDArray[np.float64] | None,
        n_nodes: int,
        is_directed: bool,
        p: float,
        q: float,
        threads: int,
        /,
    ) -> None: ...
    def walk(
        self,
        starts: NDArray[np.int32],
        first_number: int,
        key: int,
        nodes: NDArray[np.int32],
        lengths: NDArray[np.int64],
        /,
    ) -> None: ...

def count_visits(nodes: NDArray[np.int32], counts: NDArray[np.int64], /) -> None: ...

class InputRows:
    @staticmethod
    def dense(table: NDArray[np.float32], level: str) -> InputRows: ...
    @staticmethod
    def quantized(matrix: object) -> InputRows: ...
    @property
    def n_rows(self) -> int: ...
    def projected(
        self, output: NDArray[np.float32], products: NDArray[np.uint32], level: str
    ) -> InputRows: ...

class LinearFeatures:
    def __init__(
        self,
        dictionary: WordIds,
        n_words: int,
        ngrams: object,
        buckets: NDArray[np.int32] | None,
        positions: NDArray[np.int32] | None,
        is_pruned: bool,
        splitter: Splitter | None,
    ) -> None: ...

_LinearText: TypeAlias = str | bytes | list[str]

class LinearScorer:
    def __init__(
        self,
        features: LinearFeatures,
        rows: InputRows,
        output: NDArray[np.float32],
        loss: str,
        label_counts: NDArray[np.int64],
        level: str,
    ) -> None: ...
    def top(
        self, text: _LinearText, k: int, threshold: float, has_end: bool
    ) -> list[tuple[int, float]]: ...
    def named_top(
        self,
        text: _LinearText,
        k: int,
        threshold: float,
        has_end: bool,
        names: list[str],
        smoothing: float,
    ) -> tuple[tuple[str, ...], NDArray[np.float64]]: ...
    def top_of_each(
        self, texts: Sequence[_LinearText], k: int, threshold: float, threads: int
    ) -> tuple[NDArray[np.int32], NDArray[np.float32]]: ...
    def probabilities(self, texts: Sequence[_LinearText], threads: int) -> NDArray[np.float32]: ...
    def vectors(self, texts: Sequence[_LinearText], threads: int) -> NDArray[np.float32]: ...
    def rows_of(self, text: _LinearText, has_end: bool) -> NDArray[np.uint32]: ...

class LinearWordVectors:
    def __init__(self, features: LinearFeatures, rows: InputRows) -> None: ...
    def vector(self, word: bytes) -> NDArray[np.float32]: ...
    def vectors(self, words: tuple[bytes, ...]) -> NDArray[np.float32]: ...
    def mean_direction(self, words: tuple[bytes, ...]) -> NDArray[np.float32]: ...

class TrainingTexts:
    def __init__(
        self, texts: object, utf8: NDArray[np.uint8], ends: NDArray[np.int64], ngrams: object
    ) -> None: ...
    def count_buckets(
        self,
        word_counts: NDArray[np.int64],
        of_word_ngrams: NDArray[np.float32],
        of_subwords: NDArray[np.float32],
    ) -> None: ...

class LinearTrainer:
    def __init__(
        self,
        texts: TrainingTexts,
        rows: object,
        labels: object,
        loss: str,
        negatives: int,
        threads: int,
        level: str,
    ) -> None: ...
    def train(
        self, stretch: object, input: NDArray[np.float32], output: NDArray[np.float32]
    ) -> tuple[float, int]: ...
    def count_labels(self, texts: NDArray[np.int64], counts: NDArray[np.float32]) -> None: ...
