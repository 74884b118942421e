"""Sentences and images in one space (Kiros, Salakhutdinov and Zemel 2014)."""

import functools
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._ragged import Ragged
from vsmcore._settings import setting, with_default
from vsmcore.backend import Array
from vsmcore.backend.nn_kernels import matmul
from vsmcore.joint import retrieval
from vsmcore.joint.conditional.model import ConditionalLM
from vsmcore.joint.encoders import TextEncoder
from vsmcore.lm.lexicon import Lexicon
from vsmcore.nn import layers
from vsmcore.nn.layers import Context
from vsmcore.nn.parameters import Parameters
from vsmcore.nn.recurrent import State
from vsmcore.nn.settings import TrainingSettings
from vsmcore.nn.training import Batch, Task, Validation
from vsmcore.text.settings import TokenizerSettings
from vsmcore.vectors.measures import unit_rows


class ImageTextSettings(TokenizerSettings, TrainingSettings):
    encoder: Literal["sum", "convolution", "lstm"] = setting(
        "sum", "How a sentence becomes a vector."
    )
    dim: int = setting(512, "Numbers in the joint space.", at_least=1, at_most=65536)
    word_dim: int = setting(
        128, "Numbers in a word vector that is not summed.", at_least=1, at_most=65536
    )
    margin: float = setting(0.2, "How much a pair's cosine must beat the others by.", above=0)
    dropout: float = setting(
        0.15, "Share of the words' vectors and the features to drop.", at_least=0, at_most=0.99
    )
    min_count: int = setting(2, "Rarer words are unknown.", at_least=1)
    captioner: bool = setting(True, "Also train a model that writes captions.")
    image_encoder: str | None = setting(
        None,
        "The timm model, by name or folder, that makes the features. "
        "Default for pictures: timm/resnet18.a1_in1k.",
    )
    lowercase: bool = with_default(TokenizerSettings, "lowercase", True)
    split_punctuation: bool = with_default(TokenizerSettings, "split_punctuation", True)
    epochs: int = with_default(TrainingSettings, "epochs", 8)
    l2: float = with_default(TrainingSettings, "l2", 0.05)
    batch_size: int | None = with_default(
        TrainingSettings, "batch_size", 256, "Captions in each step."
    )


class CaptionExamples(NamedTuple):
    """Caption i is of the image `owners[i]`."""

    features: NDArray[np.float32]
    captions: Ragged
    owners: NDArray[np.intp]


class ImageTextNetwork:
    def __init__(
        self,
        settings: ImageTextSettings,
        lexicon: Lexicon,
        scaling: NDArray[np.float32],
        image_encoder: str | None,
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
        sizes = (len(lexicon), settings.word_dim, settings.dim)
        self.sentences = TextEncoder(parameters, settings.encoder, *sizes, settings.dropout)
        self._unit = layers.unit_length(self.device)
        project = layers.linear(parameters, "images", scaling.shape[1], settings.dim)
        self._images = layers.chain(
            [layers.dropout(self.device, settings.dropout), project, self._unit]
        )

    def rebuilt(self, parameters: Parameters) -> "ImageTextNetwork":
        network = ImageTextNetwork(
            self.settings, self.lexicon, self.scaling, self.image_encoder, parameters
        )
        network.captioner = self.captioner
        return network

    def contents(self) -> _storage.Contents:
        arrays = self.lexicon.vocabulary._arrays() | {"scaling": self.scaling}
        records: dict[str, object] = {
            "tokenizer": self.lexicon.tokenizer,
            "image_encoder": self.image_encoder,
        }
        if self.captioner:
            captioner_records, captioner_arrays = self.captioner._contents()
            records |= _storage.under(
                "captioner.", captioner_records | {"kind": self.captioner._kind}
            )
            arrays |= _storage.under("captioner.", captioner_arrays)
        return records, arrays

    def text_vectors(self, lines: Ragged) -> NDArray[np.float32]:
        return unit_rows(self.sentences.on_host(lines))

    def image_vectors(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        return self.device.to_host(self._images(self._scaled(features), Context())[0])

    def losses(
        self, examples: CaptionExamples, chosen: NDArray[np.integer], context: Context
    ) -> Array:
        """Each other image's caption, and each other image, is noise. It adds to the gradients."""
        xp = self.device.xp
        owners = examples.owners[chosen]
        encoded, encoder_backward = self.sentences(examples.captions.take(chosen), context)
        captions, captions_backward = self._unit(encoded, context)
        images, images_backward = self._images(self._scaled(examples.features[owners]), context)
        cosines = matmul(self.device, images, captions.T)
        is_noise = xp.asarray(owners[:, None] != owners)
        thresholds = (images * captions).sum(axis=1) - self.settings.margin
        for_images = xp.maximum(cosines - thresholds[:, None], 0) * is_noise
        for_captions = xp.maximum(cosines - thresholds, 0) * is_noise
        wrong_captions = (for_images > 0).astype(cosines.dtype)
        wrong_images = (for_captions > 0).astype(cosines.dtype)
        to_cosines = wrong_captions + wrong_images
        to_matches = (wrong_captions.sum(axis=1) + wrong_images.sum(axis=0))[:, None]
        to_captions = matmul(self.device, to_cosines.T, images) - to_matches * images
        images_backward(matmul(self.device, to_cosines, captions) - to_matches * captions)
        encoder_backward(captions_backward(to_captions))
        return for_images.sum(axis=1) + for_captions.sum(axis=0)

    def ranks(self, examples: CaptionExamples) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Of each image's best caption, and of each caption's image."""
        images = self.image_vectors(examples.features)
        captions = self.text_vectors(examples.captions)
        numbers = np.arange(len(images))
        owners = examples.owners
        of_captions = retrieval.ranks(images, captions, numbers, owners)
        of_images = retrieval.ranks(captions, images, owners, numbers)
        return of_captions, of_images

    def _scaled(self, features: NDArray[np.float32]) -> Array:
        return self.device.upload((features - self.scaling[0]) / self.scaling[1])


class ImageTextTask(Task):
    def __init__(
        self,
        network: ImageTextNetwork,
        data: CaptionExamples,
        validation: CaptionExamples | None,
        seed: int,
    ) -> None:
        self._network = network
        self._data = data
        self._validation = validation
        self._seed = seed
        self.parameters = network.parameters
        self.n_examples = len(data.owners)
        self.words_per_example = len(data.captions.ids) / self.n_examples
        self._batch_size = network.settings.batch_size or 256
        self.examples_per_batch = self._batch_size
        self.fingerprint = _storage.fingerprint_of(
            array
            for examples in filter(None, (data, validation))
            for array in (
                examples.features,
                examples.captions.ids,
                examples.captions.offsets,
                examples.owners,
            )
        )
        self.harmless_loss = 2 * self._batch_size * network.settings.margin

    def batches(self, epoch: int) -> Iterator[Batch]:
        order = np.random.default_rng([self._seed, epoch]).permutation(self.n_examples)
        for chosen in np.array_split(order, -(-len(order) // self._batch_size)):
            yield functools.partial(self._learn, chosen)

    def validate(self) -> Validation | None:
        if self._validation is None:
            return None
        both = self._network.ranks(self._validation)
        means = np.mean([[np.log(ranks).mean(), (ranks == 1).mean()] for ranks in both], axis=0)
        return Validation(*means.tolist())

    def multiply_adds_per_example(self) -> float:
        """The image is projected once, and the caption meets every image of its batch."""
        dim = self._network.settings.dim
        projection = self._data.features.shape[1] * dim
        words = super().multiply_adds_per_example() - projection * self.words_per_example
        return float(words + projection + self._batch_size * dim)

    def _learn(self, chosen: NDArray[np.integer], carried: State, key: int) -> Array:
        return self._network.losses(self._data, chosen, Context(key))
