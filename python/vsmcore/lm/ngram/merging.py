"""One back-off model in place of a mixture of them (Stolcke 2002)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vsmcore._errors import SettingError
from vsmcore.lm.language_model import Predictor
from vsmcore.lm.ngram.arpa import Arpa
from vsmcore.lm.ngram.levels import LOG_ZERO, Floats, Level, normalize, words_in
from vsmcore.lm.ngram.listing import Listing, levels_from
from vsmcore.lm.ngram.model import NgramLM, check_conversion
from vsmcore.lm.ngram.workspace import Workspace
from vsmcore.text.streams import TokenStream


def merged(
    models: list[NgramLM], mixture: Predictor, is_normalized: bool, settings: dict[str, Any]
) -> NgramLM:
    lexicon = mixture.lexicon
    space = check_conversion(settings)._workspace()
    by_order = {1: [Listing.blank(np.arange(len(lexicon), dtype=np.uint32)[:, None])]}
    for fitted in (model._require_fitted() for model in models):
        if fitted.store.penalty:
            raise SettingError("stupid back-off has no probabilities to merge")
        ids = np.array(
            [*lexicon.ids_of(fitted.lexicon.vocabulary), lexicon.end, lexicon.unknown], np.uint32
        )
        levels = fitted.store.levels(space)
        for order in range(2, len(levels) + 1):
            parts = by_order.setdefault(order, [Listing.blank(np.zeros((0, order), np.uint32))])
            blocks = space.blocks(len(levels[order - 1]))
            parts += [Listing.blank(ids[words_in(levels[:order], block)]) for block in blocks]
    levels = levels_from([Listing.joined(by_order.pop(order)) for order in sorted(by_order)], space)
    for order, level in enumerate(levels, 1):
        level.probabilities = _probabilities_of(levels[:order], mixture, space)
    normalize(levels, space)
    return NgramLM._of(Arpa(lexicon, levels, is_normalized), **settings)


def _probabilities_of(levels: list[Level], mixture: Predictor, space: Workspace) -> Floats:
    def probabilities_in(block: slice) -> ArrayLike:
        ngrams = words_in(levels, block).astype(np.int32)
        # A position of -1 hides even <s>, so each row's last word sees just that row.
        positions = np.tile(np.arange(-1, len(levels) - 1, dtype=np.int32), len(ngrams))
        scores = mixture.log_probabilities(
            TokenStream(ngrams.ravel(), positions, mixture.lexicon.end)
        )
        last_scores = scores.reshape(ngrams.shape)[:, -1]
        return np.asarray(np.clip(last_scores / np.log(10), LOG_ZERO, 0))

    return space.computed(len(levels[-1]), np.float32, probabilities_in)
