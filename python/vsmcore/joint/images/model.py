"""ImageTextModel."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._errors import DataError, NotFittedError
from vsmcore._files import PathLike
from vsmcore._model import Callback, Supervision
from vsmcore.joint import features, retrieval
from vsmcore.joint.conditional.model import ConditionalLM
from vsmcore.joint.images import data, pictures
from vsmcore.joint.images.data import Captioned
from vsmcore.joint.images.network import (
    CaptionExamples,
    ImageTextNetwork,
    ImageTextSettings,
    ImageTextTask,
)
from vsmcore.joint.texts import Lines, read, read_queries, require_pair, whole_pairs
from vsmcore.lm.lexicon import Lexicon
from vsmcore.nn.model import NeuralModel
from vsmcore.nn.parameters import Parameters
from vsmcore.text import Corpus, Vocabulary

_CAPTIONER: dict[str, Any] = {"dim": 192, "dropout": 0.4, "l2": 0.1, "epochs": 4}
_CLOSENESS_WEIGHT = 2.0  # Of a candidate's cosine, beside its mean log probability.


class ImageTextModel(ImageTextSettings, NeuralModel[ImageTextNetwork]):
    """One space for images and sentences, and a language model that writes captions from it.

    Images are a matrix of features, `Vectors` of them by name, a .npy file, or pictures' paths.
    """

    _kind = "image-text"
    _writer: ConditionalLM | None = None

    def fit(
        self,
        images: Any,
        captions: Any,
        *,
        validation: tuple[Any, Any] | None = None,
        callbacks: Iterable[Callback] = (),
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool | None = None,
    ) -> "ImageTextModel":
        """`captions` has a caption or a list for each image, or is a mapping or a file by name.

        `validation` is another `(images, captions)`. The rest is as for `Word2Vec.fit`.
        """
        require_pair(validation, "images, captions")
        given = data.captioned(images, captions)
        checked = validation and data.captioned(*validation)
        if given.images.paths and self.image_encoder is None:
            self.image_encoder = pictures.USUAL_ENCODER
        device = self._device_for_fit()
        supervision = Supervision(callbacks, checkpoint, resume, progress)
        resumed = self._checkpoint_for(supervision)
        matrix = given.images.features_of(given.rows, self.image_encoder, progress)
        if len(matrix) < 2:
            raise DataError("ranking needs the captions of two images or more")
        with device.active():
            if resumed:
                network = self._resumed_network(resumed, device)
            else:
                network = self._new_network(matrix, given.captions, Parameters(device, self.seed))
            examples = self._examples_of(network, given, progress)
            held_out = self._examples_of(network, checked, progress) if checked else None
            arrays = (
                array
                for one in (examples, held_out)
                if one
                for array in (one.features, *one.captions, one.owners)
            )
            task, before = ImageTextTask(network, examples, held_out, self.seed), self._writer
            self._writer = None  # It belongs to the space that it was trained in.
            try:
                self._train(network, task, _storage.fingerprint_of(arrays), resumed, supervision)
            except Exception:
                self._writer = before
                raise
        if self.captioner:
            self._fit_writer(self.encode_images(matrix)[given.owners], given.captions, {}, progress)
        return self

    def fit_captioner(
        self, texts: Any, *, progress: bool | None = None, **settings: Any
    ) -> "ImageTextModel":
        """Trains the captioner on text alone: to write each sentence from its own vector.

        `settings` are those of `ConditionalLM`.
        """
        with self._working() as network:
            text = read(texts, network.lexicon.tokenizer)
            vectors = network.text_vectors(Lines.of(text, network.lexicon))
        self._fit_writer(vectors, Corpus(text, text.words), settings, progress)
        return self

    @property
    def vocabulary(self) -> Vocabulary:
        return self._require_fitted().network.lexicon.vocabulary

    def encode(self, texts: Any) -> NDArray[np.float32]:
        """A vector of length 1 for a string, or a matrix for many texts."""
        with self._working() as network:
            lexicon = network.lexicon
            vectors = network.text_vectors(
                Lines.of(read_queries(texts, lexicon.tokenizer), lexicon)
            )
        return vectors[0] if isinstance(texts, str) else vectors

    def encode_images(self, images: Any) -> NDArray[np.float32]:
        """A vector of length 1 for one image, or a matrix for many."""
        vectors = self._named_images(images)[1]
        return vectors[0] if data.is_one_image(images) else vectors

    def score(self, images: Any, captions: Any) -> NDArray[np.float32]:
        """The cosine of each caption and its image. The data is as for `fit`."""
        given = data.captioned(images, captions)
        matrix = given.images.features_of(given.rows, self.image_encoder, None)
        return retrieval.paired_scores(
            self.encode_images(matrix)[given.owners], self.encode(given.captions), "cosine"
        )

    def find_images(self, query: Any, images: Any, k: int = 10) -> list[Any]:
        """The `k` nearest images as (name or row, cosine), or such a list for each query.

        A query is a text, or a vector of the space: `encode_images(x) - encode("dog") + ...`
        """
        are_vectors = not isinstance(query, str | os.PathLike) and features.are_features(query)
        vectors = np.asarray(query) if are_vectors else self.encode(query)
        names, candidates = self._named_images(images)
        queries = features.of_width(features.read(np.atleast_2d(vectors)), candidates.shape[1])
        found = [
            [(names[row], score) for row, score in own]
            for own in retrieval.nearest(queries, candidates, k)
        ]
        return found[0] if vectors.ndim == 1 else found

    def find_texts(self, images: Any, texts: Any, k: int = 10) -> list[Any]:
        """The `k` nearest texts to an image, as (place, cosine), or such a list for each image."""
        found = retrieval.nearest(
            self._named_images(images)[1], np.atleast_2d(self.encode(texts)), k
        )
        return found[0] if data.is_one_image(images) else found

    def caption(self, images: Any, *, beams: int = 5, max_tokens: int = 30) -> Any:
        """A caption for one image, or a list. The beam's sentences are reranked by closeness."""
        vectors, found = self._named_images(images)[1], []
        if self._writer is None:
            raise NotFittedError("this model has no captioner; call fit_captioner first")
        self._writer.set_params(device=self.device, threads=self.threads)
        written = self._writer._candidates(_for_writer(vectors), beams, max_tokens)
        for vector, candidates in zip(vectors, written, strict=True):
            sentences, likelihoods = zip(*candidates, strict=True)
            closeness = self.encode(sentences) @ vector
            found.append(sentences[np.argmax(likelihoods + _CLOSENESS_WEIGHT * closeness)])
        return found[0] if data.is_one_image(images) else found

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if state["contents"]:
            self._restore_writer(_storage.in_memory(self._kind, *state["contents"]))

    def _named_images(self, source: Any) -> tuple[list[Any], NDArray[np.float32]]:
        images = data.images_in(source)
        with self._working() as network:
            matrix = images.features_of(np.arange(len(images.names)), self.image_encoder, None)
            return images.names, network.image_vectors(
                features.of_width(matrix, network.scaling.shape[1])
            )

    def _new_network(
        self, matrix: NDArray[np.float32], captions: list[Any], parameters: Parameters
    ) -> ImageTextNetwork:
        words = Corpus.from_tokens(captions, min_count=self.min_count, **self._tokenizer.options)
        mean = matrix.mean(axis=0)
        scaling = np.stack([mean, np.full_like(mean, (matrix - mean).std() or 1)])
        return ImageTextNetwork(
            self._part(ImageTextSettings), Lexicon.of(words), scaling, parameters
        )

    def _examples_of(
        self, network: ImageTextNetwork, given: Captioned, progress: bool | None
    ) -> CaptionExamples:
        lines = Lines.of(read(given.captions, network.lexicon.tokenizer), network.lexicon)
        kept = whole_pairs("the images and captions", lines.lengths)
        used, owners = np.unique(given.owners[kept], return_inverse=True)
        matrix = given.images.features_of(given.rows[used], self.image_encoder, progress)
        return CaptionExamples(
            features.of_width(matrix, network.scaling.shape[1]), lines.taken(kept), owners
        )

    def _fit_writer(
        self,
        vectors: NDArray[np.float32],
        sentences: Any,
        settings: dict[str, Any],
        progress: bool | None,
    ) -> None:
        shared: dict[str, Any] = {"seed": self.seed, "device": self.device, "threads": self.threads}
        shared |= self.vocabulary._keys.tokenizer.options
        writer = ConditionalLM(**_CAPTIONER | shared | settings)
        self._writer = writer.fit(_for_writer(vectors), sentences, progress=progress)

    def _contents(self) -> tuple[dict[str, object], _storage.Arrays]:
        records, arrays = super()._contents()
        if self._writer:
            own_records, own_arrays = self._writer._contents()
            records |= _storage.under("captioner.", own_records | {"kind": self._writer._kind})
            arrays |= _storage.under("captioner.", own_arrays)
        return records, arrays

    def _restore(self, stored: _storage.Stored) -> None:
        super()._restore(stored)
        self._restore_writer(stored)

    def _restore_writer(self, stored: _storage.Stored) -> None:
        if (part := stored.part("captioner.")).arrays:
            self._writer = ConditionalLM._from_stored(part)

    def _network_in(self, stored: _storage.Stored, parameters: Parameters) -> ImageTextNetwork:
        lexicon = Lexicon(Vocabulary._from_stored(stored))
        scaling = stored.array("scaling", np.float32, 2, None)
        return ImageTextNetwork(self._part(ImageTextSettings), lexicon, scaling, parameters)


def _for_writer(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """With numbers of about the size of a word vector's, which the learning rate suits."""
    return vectors * np.float32(0.25 * vectors.shape[1] ** 0.5)
