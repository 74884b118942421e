"""vsmcore convert"""

import typing
import warnings
from collections.abc import Container
from typing import Any

import click

from vsmcore import LinearClassifier, NgramLM, SentenceEncoder, Vectors, _files
from vsmcore._errors import SettingError
from vsmcore._loading import has_foreign_ngrams
from vsmcore._model import in_words
from vsmcore.cli import output
from vsmcore.cli.documents import model_with_documents
from vsmcore.cli.model_files import class_in
from vsmcore.cli.options import (
    flag_of,
    given_tokenizer,
    json_option,
    options_of,
    pick,
    refuse_for,
    tokenizer_options,
    with_config,
)
from vsmcore.cli.quantizing import QUANTIZED_SUFFIX, QuantizeOptions
from vsmcore.compat import gensim
from vsmcore.compat.gensim import pickles
from vsmcore.lm.ngram.model import check_conversion, format_of
from vsmcore.lm.ngram.settings import ConversionSettings
from vsmcore.vectors import fasttext
from vsmcore.vectors.formats import FORMAT_OF_SUFFIX, ReadOptions, WrittenFormat, format_for

_FOR_CLASSIFIERS = {"classifier", "quantize", *QuantizeOptions._declared}
_FOR_WRITING_VECTORS = {"to", "float16", "index"}

Report = tuple[dict[str, object], str]  # What was written: for --json, and in words.


@click.command()
@click.argument("source")
@click.argument("target")
@click.option(
    "--to",
    type=click.Choice(typing.get_args(WrittenFormat)),
    help="The format to write vectors in. Default: what TARGET's suffix names.",
)
@click.option("--float16", is_flag=True, help="Keep vectors in half the space, in a .vsm file.")
@click.option("--index", is_flag=True, help="Add an index for fast, approximate neighbours.")
@click.option("--documents", is_flag=True, help="Write a doc2vec model's document vectors.")
@options_of(ReadOptions)
@click.option(
    "--classifier", is_flag=True, help="Write all of a linear classifier, not its word vectors."
)
@click.option("--quantize", is_flag=True, help="Write the classifier small. TARGET.ftz implies it.")
@options_of(QuantizeOptions)
@options_of(ConversionSettings)
@tokenizer_options
@json_option
def convert(source: str, target: str, as_json: bool, **options: Any) -> None:
    """Write the vectors, the classifier or the n-gram model of SOURCE as TARGET, compressed or not.

    Vectors go to .vsm, .vec, .txt, .bin, .sm or .dm. A linear classifier goes to .vsm, or to
    fastText's .bin or .ftz, given --classifier or --quantize. An n-gram model goes to .vsm, .arpa
    or KenLM's .binary, and the options from --prune-entropy on are for it. A sentence encoder goes
    to or from a folder in model2vec's layout, whose name ends in a slash.

    A model that gensim saved goes whole to a .vsm file, or its word vectors to another format.
    None of the code in its pickle is run.
    """
    if target == _files.STANDARD_INPUT:
        raise SettingError("to write to standard output, name /dev/stdout and give --to")
    typed = with_config(None, options)
    if _files.is_folder(target) or _files.is_folder(source) or _files.is_on_hub(source):
        facts, summary = _convert_encoder(source, target, typed)
    else:
        facts, summary = _convert_file(source, target, typed)
    if as_json:
        output.print_json({"output": target, **facts})
    else:
        output.note(f"{target}: {summary}")


def _convert_encoder(source: str, target: str, options: dict[str, Any]) -> Report:
    _refuse_others(options, (), "a static model's folder")
    if not _files.is_folder(target):
        _files.check_outputs([target], [source])
    elif not (
        _files.is_folder(source) or _files.is_on_hub(source) or class_in(source) is SentenceEncoder
    ):
        raise SettingError(f"{target} is a folder, which only a sentence encoder is written as")
    model = SentenceEncoder.load(source)
    model.save(target)
    facts = {"format": "model2vec" if _files.is_folder(target) else "vsm", **model._summary()}
    return facts, in_words(model._summary())


def _convert_file(source: str, target: str, typed: dict[str, Any]) -> Report:
    _files.check_outputs([target], [source])
    if class_in(source) is SentenceEncoder:
        raise SettingError(f"a sentence encoder goes to a folder, named with a slash: {target}/")
    has_ngrams = class_in(source) is NgramLM or has_foreign_ngrams(source)
    for name in typed:
        if (name in (*ConversionSettings._declared, "tokenizer", "lowercase")) != has_ngrams:
            kind = "an n-gram model" if has_ngrams else "not an n-gram model"
            raise SettingError(f"{source} is {kind}, so {flag_of(name)} does not apply")
    if has_ngrams:
        return _convert_ngrams(source, target, typed)
    if pickles.is_pickle(_files.head_of(source)):
        return _convert_gensim(source, target, typed)
    if typed.pop("documents", False):
        _refuse_others(typed, _FOR_WRITING_VECTORS, "--documents")
        documents = model_with_documents(source).document_vectors
        return _convert_vectors(source, target, typed, documents)
    if typed.keys() & _FOR_CLASSIFIERS or _files.suffix_of(target) == QUANTIZED_SUFFIX:
        return _convert_classifier(source, target, typed)
    return _convert_vectors(source, target, typed)


def _refuse_others(options: dict[str, Any], allowed: Container[str], kind: str) -> None:
    refuse_for(kind, **{name: name not in allowed for name in sorted(options)})


def _holds_linear_classifier(path: str) -> bool:
    return class_in(path) is LinearClassifier or fasttext.is_supervised(_files.head_of(path))


def _convert_classifier(source: str, target: str, options: dict[str, Any]) -> Report:
    _refuse_others(options, _FOR_CLASSIFIERS, "a classifier")
    suffix = _files.suffix_of(target)
    quantizing = pick(QuantizeOptions, options)
    model = LinearClassifier.load(source)
    is_quantized = isinstance(model._as_fasttext().input, fasttext.QuantizedMatrix)
    if options.keys() - {"classifier"} or (suffix == QUANTIZED_SUFFIX and not is_quantized):
        model.quantize(**quantizing.arguments())
    model.save(target)
    facts = {"format": suffix[1:] if suffix in (".bin", ".ftz") else "vsm", **model._summary()}
    return facts, in_words(model._summary())


def _convert_gensim(source: str, target: str, options: dict[str, Any]) -> Report:
    """The whole model, unless the target or an option is one for vectors."""
    _refuse_others(options, _FOR_WRITING_VECTORS, "a model of gensim's")
    if _files.suffix_of(target) not in FORMAT_OF_SUFFIX:
        options.setdefault("to", "vsm")  # Such a program names its files *.model, or as it likes.
    is_whole = format_for(target, options.get("to")) == "vsm" and options.keys() <= {"to"}
    pickled = pickles.read(source, is_mapped=True)
    if pickled.kind.endswith("Phrases"):
        if not is_whole:
            raise SettingError(f"{source} holds phrases, which have no vectors; write a .vsm file")
        model = gensim.models.Phrases._from_pickled(pickled)
        facts = model._summary()
    else:
        model = gensim.KeyedVectors._from_pickled(pickled)
        words = getattr(model, "wv", model)
        if not is_whole:
            return _convert_vectors(source, target, options, words.to_vectors())
        facts = {"n_keys": len(words), "dim": words.vector_size}
    model.save(target)
    return {"format": "vsm", "class": pickled.kind, **facts}, f"{pickled.kind}, {in_words(facts)}"


def _convert_vectors(
    source: str, target: str, options: dict[str, Any], vectors: Vectors | None = None
) -> Report:
    to = format_for(target, options.pop("to", None))
    as_float16 = options.pop("float16", False)
    with_index = options.pop("index", False)
    if (as_float16 or with_index) and to != "vsm":
        raise SettingError(f"only a .vsm file holds {'float16' if as_float16 else 'an index'}")
    if to in ("vsm", "binary") and _holds_linear_classifier(source):
        message = f"{target} will hold only the word vectors; --classifier writes the whole model"
        warnings.warn(message, stacklevel=2)
    if vectors is None:
        vectors = Vectors.load(source, **options)
    if as_float16:
        vectors = vectors.astype("float16")
    if with_index:
        vectors = vectors.indexed()
    vectors.save(target, format=to)
    facts: dict[str, object] = {"format": to, "n_keys": len(vectors), "dim": vectors.dim}
    return facts, f"{len(vectors):,} keys, dimension {vectors.dim}"


def _convert_ngrams(source: str, target: str, settings: dict[str, Any]) -> Report:
    to = format_of(target)
    tokenizer = given_tokenizer(settings.pop("tokenizer", None), settings.pop("lowercase", False))
    check_conversion(settings)
    model = NgramLM.load(source, tokenizer=tokenizer)
    if settings:
        model = model.converted(**settings)
    model.save(target)
    facts: dict[str, object] = {
        "format": to,
        "n_ngrams": model.n_ngrams,
        "is_normalized": model.is_normalized,
    }
    return facts, output.about_ngrams(model)
