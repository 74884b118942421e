"""ImageTextModel."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._errors import DataError, NotFittedError
from vsmcore._files import PathLike
from vsmcore._protocols import ImageModel
from vsmcore._supervisor import Callback, Supervisor
from vsmcore.joint import features, retrieval
from vsmcore.joint.conditional.model import ConditionalLM
from vsmcore.joint.images import data, pictures
from vsmcore.joint.images.data import Captioned
from vsmcore.joint.images.network import CaptionExamples, ImageTextNetwork
from vsmcore.joint.images.settings import ImageTextSettings
from vsmcore.joint.images.task import ImageTextTask
from vsmcore.joint.texts import as_queries, require_pair, whole_pairs
from vsmcore.lm.lexicon import Lexicon
from vsmcore.nn.model import NeuralModel
from vsmcore.nn.ngrams import Ngrams
from vsmcore.nn.parameters import Parameters
from vsmcore.text import Vocabulary
from vsmcore.text.file_options import FileOptions, Reading, warn_if_file_was_meant
from vsmcore.text.reading import TextData, as_corpus
from vsmcore.text.settings import TokenizerSettings

if TYPE_CHECKING:
    from typing_extensions import Unpack

_CAPTIONER: dict[str, Any] = {"dim": 192, "dropout": 0.4, "l2": 0.1, "epochs": 4}
_CLOSENESS_WEIGHT = 2.0  # Of a candidate's cosine, beside its mean log probability.


class ImageTextModel(ImageTextSettings, NeuralModel[ImageTextNetwork], ImageModel):
    """Embeds images and sentences in one space, and writes captions.

    Give images as a folder, paths of image files, or precomputed features. Features are a matrix, a
    .npy file, or `Vectors` whose keys are the images' names.
    """

    _kind = "image-text"
    # Format version 1 has the encoder that was used among the settings.
    _may_change_on_resume = ("device", "threads", "image_encoder")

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
        encoding: str = "utf-8",
    ) -> "ImageTextModel":
        """Trains from scratch on images and their captions.

        `captions` is a list with one or more captions for each image, a mapping from image names to
        captions, or a file of names and captions. `validation` is another `(images, captions)`. The
        other arguments are as for `Word2Vec.fit`.
        """
        require_pair(validation, "images, captions")
        supervisor = Supervisor(self, callbacks, checkpoint, resume, progress)
        tokenizer = self._make_tokenizer()
        captioned = data.captioned(images, captions, encoding)
        validation_data = validation and data.captioned(*validation, encoding)
        encoder = self.image_encoder or (pictures.USUAL_ENCODER if captioned.images.paths else None)
        matrix = captioned.images.features_of(captioned.rows, encoder, progress)
        if len(matrix) < 2:
            raise DataError("ranking needs the captions of two images or more")

        def new_network(parameters: Parameters) -> ImageTextNetwork:
            words = as_corpus(captioned.captions, tokenizer)._with_limits(self._min_count, None)
            mean = matrix.mean(axis=0)
            scaling = np.stack([mean, np.full_like(mean, (matrix - mean).std() or 1)])
            settings = self._part(ImageTextSettings)
            lexicon = Lexicon.of(words.vocabulary)
            ngrams = self._ngrams_for(lexicon.vocabulary)
            return ImageTextNetwork(settings, lexicon, scaling, encoder, ngrams, parameters)

        def task_for(network: ImageTextNetwork) -> ImageTextTask:
            held_out = _examples_of(network, validation_data, progress) if validation_data else None
            examples = _examples_of(network, captioned, progress, is_training=True)
            return ImageTextTask(network, examples, held_out, self.seed)

        self._train(supervisor, new_network, task_for)
        if self.captioner:
            self._fit_captioner(
                self.encode_images(matrix)[captioned.owners], captioned.captions, {}, progress
            )
        return self

    def fit_captioner(
        self, texts: TextData, *, progress: bool | None = None, **settings: Any
    ) -> "ImageTextModel":
        """Trains the captioner on text alone, to reconstruct each sentence from its vector.

        `settings` are those of `ConditionalLM`, and the options for reading a file.
        """
        reading = {name: settings.pop(name) for name in FileOptions._declared if name in settings}
        corpus = as_corpus(texts, self._network.lexicon.tokenizer, FileOptions(**reading))
        self._fit_captioner(self.encode(corpus), corpus, settings, progress)
        return self

    @property
    def vocabulary(self) -> Vocabulary:
        """The words of the training captions."""
        return self._network.lexicon.vocabulary

    def encode(self, texts: TextData, **reading: "Unpack[Reading]") -> NDArray[np.float32]:
        """A vector of length 1 for a string, or a matrix for many texts."""
        warn_if_file_was_meant(texts, reading)
        with self._working() as network:
            options = FileOptions().set_params(**reading)
            vectors = network.text_vectors(network.sentences.table.read(as_queries(texts), options))
        return vectors[0] if isinstance(texts, str) else vectors

    def encode_images(self, images: Any, *, encoding: str = "utf-8") -> NDArray[np.float32]:
        """A vector of length 1 for one image, or a matrix for many."""
        vectors = self._named_images(images, encoding)[1]
        return vectors[0] if data.is_one_image(images) else vectors

    def score(self, images: Any, captions: Any, *, encoding: str = "utf-8") -> NDArray[np.float32]:
        """The cosine of each caption and its image. The data is as for `fit`."""
        captioned = data.captioned(images, captions, encoding)
        matrix = captioned.images.features_of(captioned.rows, self._image_encoder, None)
        return retrieval.paired_scores(
            self.encode_images(matrix)[captioned.owners], self.encode(captioned.captions), "cosine"
        )

    def find_images(
        self, query: Any, images: Any, k: int = 10, **reading: "Unpack[Reading]"
    ) -> list[Any]:
        """The `k` images nearest to a query, as (name or row number, cosine).

        A query is a text, or a vector such as `encode_images(x) - encode("dog") + encode("cat")`.
        Several queries give a list of such results.
        """
        are_vectors = not isinstance(query, str | os.PathLike) and features.are_features(query)
        vectors = np.asarray(query) if are_vectors else self.encode(query, **reading)
        names, candidates = self._named_images(images, reading.get("encoding", "utf-8"))
        queries = features.of_width(features.read(np.atleast_2d(vectors)), candidates.shape[1])
        results = [
            [(names[row], score) for row, score in matches]
            for matches in retrieval.nearest(queries, candidates, k)
        ]
        return results[0] if vectors.ndim == 1 else results

    def find_texts(
        self, images: Any, texts: TextData, k: int = 10, **reading: "Unpack[Reading]"
    ) -> list[Any]:
        """The `k` nearest texts to an image, as (index, cosine), or such a list for each image."""
        queries = self._named_images(images, reading.get("encoding", "utf-8"))[1]
        matches = retrieval.nearest(queries, np.atleast_2d(self.encode(texts, **reading)), k)
        return matches[0] if data.is_one_image(images) else matches

    def caption(
        self, images: Any, *, beams: int = 5, max_tokens: int = 30, encoding: str = "utf-8"
    ) -> Any:
        """Writes a caption for one image, or a list of captions for many.

        The candidates from beam search are reranked by their cosine with the image.
        """
        vectors = self._named_images(images, encoding)[1]
        captions = []
        if (captioner := self._network.captioner) is None:
            raise NotFittedError("this model has no captioner; call fit_captioner first")
        captioner._place(self._network.device.name, self.threads)
        all_candidates = captioner._candidates(_for_captioner(vectors), beams, max_tokens)
        for vector, candidates in zip(vectors, all_candidates, strict=True):
            sentences, likelihoods = zip(*candidates, strict=True)
            closeness = self.encode(sentences) @ vector
            captions.append(sentences[np.argmax(likelihoods + _CLOSENESS_WEIGHT * closeness)])
        return captions[0] if data.is_one_image(images) else captions

    def _named_images(self, source: Any, encoding: str) -> tuple[list[Any], NDArray[np.float32]]:
        images = data.images_in(source, encoding)
        with self._working() as network:
            matrix = images.features_of(np.arange(len(images.names)), self._image_encoder, None)
            return images.names, network.image_vectors(
                features.of_width(matrix, network.scaling.shape[1])
            )

    def _ranks(
        self, images: Any, captions: Any, encoding: str
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        with self._working() as network:
            return network.ranks(
                _examples_of(network, data.captioned(images, captions, encoding), None)
            )

    def _captions_and_references(
        self, images: Any, captions: Any, encoding: str
    ) -> tuple[list[Any], list[list[Any]]]:
        captioned = data.captioned(images, captions, encoding)
        references: list[list[Any]] = [[] for _ in captioned.rows]
        for owner, caption in zip(captioned.owners, captioned.captions, strict=True):
            references[owner].append(caption)
        matrix = captioned.images.features_of(captioned.rows, self._image_encoder, None)
        return self.caption(matrix), references

    @property
    def _image_encoder(self) -> str | None:
        return self.image_encoder or self._network.image_encoder

    def _fit_captioner(
        self,
        vectors: NDArray[np.float32],
        sentences: TextData,
        settings: dict[str, Any],
        progress: bool | None,
    ) -> None:
        shared: dict[str, Any] = {"seed": self.seed, "threads": self.threads}
        if not settings.keys() & TokenizerSettings._declared.keys():
            shared["tokenizer"] = self._network.lexicon.tokenizer
        captioner = ConditionalLM(device=self._wanted_device)
        captioner.set_params(**_CAPTIONER | shared | settings)
        captioner.fit(_for_captioner(vectors), sentences, progress=progress)
        self._network.captioner = captioner

    def _summary(self) -> dict[str, object]:
        return {"n_words": len(self.vocabulary)} | super()._summary()

    def _network_in(self, stored: _storage.Stored, parameters: Parameters) -> ImageTextNetwork:
        lexicon = Lexicon(Vocabulary._from_stored(stored))
        scaling = stored.array("scaling", np.float32, 2, None)
        encoder = self.image_encoder
        if stored.metadata.get("image_encoder", "null") != "null":
            encoder = stored.record("image_encoder", str)
        settings = self._part(ImageTextSettings)
        ngrams = Ngrams.inside(stored)
        network = ImageTextNetwork(settings, lexicon, scaling, encoder, ngrams, parameters)
        if (part := stored.part("captioner.")).arrays:
            network.captioner = ConditionalLM._from_stored(part)
        return network


def _examples_of(
    network: ImageTextNetwork,
    captioned: Captioned,
    progress: bool | None,
    is_training: bool = False,
) -> CaptionExamples:
    table = network.sentences.table
    corpus = as_corpus(captioned.captions, network.lexicon.tokenizer)
    lines, unseen = (table.known_words_in(corpus), None) if is_training else table.read(corpus)[0]
    kept = whole_pairs("the images and captions", lines.lengths)
    used, owners = np.unique(captioned.owners[kept], return_inverse=True)
    matrix = captioned.images.features_of(captioned.rows[used], network.image_encoder, progress)
    return CaptionExamples(
        features.of_width(matrix, network.scaling.shape[1]), lines.take(kept), owners, unseen
    )


def _for_captioner(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """Scaled to about the size of word vectors, which the learning rate suits."""
    return vectors * np.float32(0.25 * vectors.shape[1] ** 0.5)
