"""Sentences and images in one space (Kiros, Salakhutdinov and Zemel 2014)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._ragged import Ragged
from vsmcore.backend import Array
from vsmcore.backend.nn_kernels import matmul
from vsmcore.joint import retrieval
from vsmcore.joint.conditional.model import ConditionalLM
from vsmcore.joint.encoders import TextEncoder
from vsmcore.joint.images.settings import USUAL_MARGIN, ImageTextSettings
from vsmcore.lm.lexicon import Lexicon
from vsmcore.nn import layers
from vsmcore.nn.layers import Context
from vsmcore.nn.matching import LossesAndGradients, batch_softmax
from vsmcore.nn.ngrams import Ngrams
from vsmcore.nn.parameters import Parameters
from vsmcore.text.keys import Keys
from vsmcore.text.word_index import OpenLines
from vsmcore.vectors.measures import unit_rows


class CaptionExamples(NamedTuple):
    """Caption i is of the image `owners[i]`."""

    features: NDArray[np.float32]
    captions: Ragged
    owners: NDArray[np.intp]
    unseen: Keys | None = None  # As in `OpenLines`. Training data has none.


class ImageTextNetwork:
    def __init__(
        self,
        settings: ImageTextSettings,
        lexicon: Lexicon,
        scaling: NDArray[np.float32],
        image_encoder: str | None,
        ngrams: Ngrams | None,
        parameters: Parameters,
    ) -> None:
        """`scaling` has the features' mean in its first row, and their deviation in its second."""
        self.settings = settings
        self.lexicon = lexicon
        self.scaling = scaling
        self.image_encoder = image_encoder
        self.captioner: ConditionalLM | None = None  # It is trained in this network's space.
        self.parameters = parameters
        self.device = parameters.device
        self.ngrams = ngrams
        sizes = (settings.word_dim, settings.dim)
        self.sentences = TextEncoder(
            parameters, settings.encoder, lexicon, *sizes, settings._dropout, ngrams
        )
        self._unit = layers.unit_length(self.device)
        project = layers.linear(parameters, "images", scaling.shape[1], settings.dim)
        self._images = layers.chain([layers.dropout(self.device, settings._dropout), project])

    def rebuilt(self, parameters: Parameters) -> "ImageTextNetwork":
        network = ImageTextNetwork(
            self.settings, self.lexicon, self.scaling, self.image_encoder, self.ngrams, parameters
        )
        network.captioner = self.captioner
        return network

    def contents(self) -> _storage.Contents:
        records, arrays = self.ngrams.contents() if self.ngrams else ({}, {})
        arrays |= self.lexicon.vocabulary._arrays() | {"scaling": self.scaling}
        records |= {"tokenizer": self.lexicon.tokenizer, "image_encoder": self.image_encoder}
        if self.captioner:
            captioner_records, captioner_arrays = self.captioner._contents()
            records |= _storage.under(
                "captioner.", captioner_records | {"kind": self.captioner._kind}
            )
            arrays |= _storage.under("captioner.", captioner_arrays)
        return records, arrays

    def text_vectors(self, blocks: list[OpenLines]) -> NDArray[np.float32]:
        return unit_rows(np.concatenate([self.sentences.on_host(*block) for block in blocks]))

    def image_vectors(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        return unit_rows(self.device.to_host(self._images(self._scaled(features), Context())[0]))

    def losses(
        self, examples: CaptionExamples, chosen: NDArray[np.integer], context: Context
    ) -> Array:
        """Of each caption, against the rest of the batch. It adds to the gradients."""
        owners = examples.owners[chosen]
        captions, captions_backward = self.sentences(examples.captions.take(chosen), context)
        images, images_backward = self._images(self._scaled(examples.features[owners]), context)
        if self.settings._uses_margin:
            losses, gradients = self._margin_losses(images, captions, owners)
        else:
            losses, gradients = batch_softmax(self.device, images, captions, self.settings.scale)
        images_backward(gradients[0])
        captions_backward(gradients[1])
        return losses

    def _margin_losses(
        self, images: Array, captions: Array, owners: NDArray[np.intp]
    ) -> LossesAndGradients:
        """Each other image's caption, and each other image, is noise."""
        xp = self.device.xp
        captions, captions_backward = self._unit(captions, Context())
        images, images_backward = self._unit(images, Context())
        cosines = matmul(self.device, images, captions.T)
        is_noise = xp.asarray(owners[:, None] != owners)
        thresholds = (images * captions).sum(axis=1) - (self.settings.margin or USUAL_MARGIN)
        for_images = xp.maximum(cosines - thresholds[:, None], 0) * is_noise
        for_captions = xp.maximum(cosines - thresholds, 0) * is_noise
        wrong_captions = (for_images > 0).astype(cosines.dtype)
        wrong_images = (for_captions > 0).astype(cosines.dtype)
        to_cosines = wrong_captions + wrong_images
        to_matches = (wrong_captions.sum(axis=1) + wrong_images.sum(axis=0))[:, None]
        to_captions = matmul(self.device, to_cosines.T, images) - to_matches * images
        to_images = matmul(self.device, to_cosines, captions) - to_matches * captions
        losses = for_images.sum(axis=1) + for_captions.sum(axis=0)
        return losses, [images_backward(to_images), captions_backward(to_captions)]

    def ranks(self, examples: CaptionExamples) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Of each image's best caption, and of each caption's image."""
        images = self.image_vectors(examples.features)
        captions = self.text_vectors([OpenLines(examples.captions, examples.unseen)])
        numbers = np.arange(len(images))
        owners = examples.owners
        of_captions = retrieval.ranks(images, captions, numbers, owners)
        of_images = retrieval.ranks(captions, images, owners, numbers)
        return of_captions, of_images

    def _scaled(self, features: NDArray[np.float32]) -> Array:
        return self.device.upload((features - self.scaling[0]) / self.scaling[1])
