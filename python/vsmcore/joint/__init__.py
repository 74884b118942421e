"""Models that tie text to other text, to another language, to a source, or to images."""

from vsmcore.joint.bilingual.model import BilingualModel
from vsmcore.joint.conditional.model import ConditionalLM
from vsmcore.joint.images.model import ImageTextModel
from vsmcore.joint.sentence_encoder.model import SentenceEncoder

__all__ = ["BilingualModel", "ConditionalLM", "ImageTextModel", "SentenceEncoder"]
