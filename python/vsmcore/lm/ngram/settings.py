"""The settings of an n-gram model."""

import itertools
from typing import Literal

from vsmcore._errors import SettingError
from vsmcore._settings import NUMBERS, Settings, setting, with_default
from vsmcore.backend.cores import ThreadSettings
from vsmcore.backend.memory import BYTES

UNQUANTIZED = 32


class ConversionSettings(Settings):
    """What can be changed without the text."""

    prune_entropy: float | None = setting(
        None,
        "Relative-entropy pruning: drop an n-gram if that raises the perplexity by less than "
        "this fraction.",
        above=0,
    )
    max_ngrams: int | None = setting(
        None, "Prune by relative entropy to at most this many n-grams.", at_least=1
    )
    store: Literal["hash", "trie", "bloom"] = setting(
        "hash",
        "The data structure: hash is the fastest, trie is smaller, and bloom is the smallest "
        "but has false positives.",
    )
    bits: int | None = setting(
        None,
        "Quantise probabilities to this many bits: up to 16, or 32 for an exact trie. "
        "Default: trie 8, bloom 4.",
        at_least=2,
        at_most=UNQUANTIZED,
    )
    false_positive_rate: float = setting(
        1 / 64,
        "For the bloom store, the probability of mistaking an unseen n-gram for a stored one.",
        above=0,
        at_most=0.5,
    )
    memory: int | None = setting(
        None,
        "The memory limit, as in 4G. What does not fit goes to temporary files. Default: half "
        "the machine's.",
        at_least=1,
        reader=BYTES,
    )
    threads: int | None = with_default(ThreadSettings, "threads", None)

    @property
    def _bits(self) -> int:
        return self.bits or {"hash": UNQUANTIZED, "trie": 8, "bloom": 4}[self.store]

    def _check_store(self) -> None:
        if self.store == "hash" and self._bits != UNQUANTIZED:
            raise SettingError("the hash store is not quantised; bits needs store trie or bloom")
        if 16 < self._bits < UNQUANTIZED:
            raise SettingError(f"bits must be at most 16, or 32 for none lost, not {self.bits}")
        if self.store == "bloom" and self.false_positive_rate < 2.0 ** (2 * self._bits - 33):
            raise SettingError(
                "a Bloom cell has 32 bits at most; lower bits, or raise false_positive_rate"
            )


class EstimationSettings(Settings):
    order: int = setting(5, "The length of the longest n-gram.", at_least=1, at_most=4095)
    smoothing: Literal["kneser-ney", "witten-bell", "stupid"] = setting(
        "kneser-ney",
        "The smoothing method. With stupid back-off, scores are not true probabilities.",
    )
    characters: bool = setting(
        False, "Train a character-level model, with the token <space> between words."
    )
    min_count: int | None = setting(
        None,
        "Tokens that occur fewer times than this become <unk>. Default: 1, or a corpus's own "
        "vocabulary.",
        at_least=1,
    )
    max_vocabulary: int | None = setting(
        None, "Keep only this many of the most frequent words.", at_least=1
    )
    prune_counts: tuple[int, ...] | None = setting(
        None,
        "Drop n-grams that occur at most this many times. Give a threshold for each order, as "
        "in 0,0,1. The last threshold applies to all higher orders.",
        at_least=0,
        reader=NUMBERS,
    )

    @property
    def _thresholds(self) -> list[int]:
        thresholds = list(self.prune_counts or [0])
        return thresholds + thresholds[-1:] * (self.order - len(thresholds))

    def _check_thresholds(self, name: str = "prune_counts") -> None:
        thresholds = list(self.prune_counts or [])
        if len(thresholds) > self.order:
            raise SettingError(
                f"{name} has at most {self.order} numbers, one for each order, "
                f"not {len(thresholds)}"
            )
        for earlier, later in itertools.pairwise(thresholds):
            if later < earlier:
                raise SettingError(
                    f"the numbers of {name} must never fall, but {later} follows {earlier}"
                )
