"""vsmcore build_binary"""

import dataclasses
from typing import Any

import click

from vsmcore import _files, _storage
from vsmcore._errors import DataError, SettingError
from vsmcore.cli import output
from vsmcore.cli.kenlm_tools.resources import size, temporary_files_at
from vsmcore.lm.ngram import arpa
from vsmcore.lm.ngram.arpa_reader import Reader
from vsmcore.lm.ngram.kenlm import writing
from vsmcore.lm.ngram.kenlm.layout import MOST_QUANTIZATION_BITS, Header, Structure, is_kenlm
from vsmcore.lm.ngram.workspace import Workspace

_USAGE = "[probing|trie] INPUT.arpa [OUTPUT.binary]"
_MOST_POINTER_BITS = 255  # The file has one byte for it.
_TRIES = {  # By whether it is quantised, and whether its pointers are compressed.
    (False, False): Structure.TRIE,
    (True, False): Structure.QUANTIZED_TRIE,
    (False, True): Structure.ARRAY_TRIE,
    (True, True): Structure.QUANTIZED_ARRAY_TRIE,
}


@click.command("build_binary", no_args_is_help=True)
@click.argument("words", nargs=-1, required=True, metavar=_USAGE)
@click.option(
    "-q",
    "probability_bits",
    type=click.IntRange(1, MOST_QUANTIZATION_BITS),
    help="Quantise a trie to this many bits.",
)
@click.option(
    "-b",
    "backoff_bits",
    type=click.IntRange(2, MOST_QUANTIZATION_BITS),
    help="Bits for back-offs. Default: as -q.",
)
@click.option(
    "-a",
    "pointer_bits",
    type=click.IntRange(0),
    help="Compress a trie's pointers by up to this many bits.",
)
@click.option(
    "-p",
    "probing_multiplier",
    type=click.FloatRange(1, 1000, min_open=True),
    help="Buckets for each n-gram in a probing file. Default: 1.5.",
)
@click.option(
    "-u",
    "unknown_probability",
    type=click.FloatRange(max=0),
    default=arpa.KENLM_UNKNOWN_PROBABILITY,
    help="The log10 probability of <unk>, if the file has none. Default: -100.",
)
@click.option("-s", "allows_no_end", is_flag=True, help="Accept a file that has no </s>.")
@click.option("-i", "clamps_positive", is_flag=True, help="Read log probabilities above 0 as 0.")
@click.option("-v", "omits_words", is_flag=True, help="Leave out the vocabulary's strings.")
@click.option(
    "-S",
    "memory",
    type=size,
    help="The memory limit, as in 4G or 80%. What does not fit goes to temporary files.",
)
@click.option("-T", "-t", "temp_prefix", metavar="FOLDER", help="Where temporary files go.")
@click.option("-w", "method", type=click.Choice(["mmap", "after"]), help="Has no effect.")
@click.option("-m", "megabytes", type=click.IntRange(1), hidden=True)
@click.option("-r", "rest_models", hidden=True)
def build_binary(words: tuple[str, ...], **flags: Any) -> None:
    """Write an ARPA file as a KenLM binary, with the flags of KenLM's build_binary.

    Without an output, it estimates the size of each kind of file.
    """
    if flags["rest_models"] is not None:
        raise SettingError("-r is not supported: only KenLM's build_binary writes rest costs")
    match words:
        case [source]:
            _show_sizes(source, _header_for("trie", flags))
        case [source, target]:
            _build(source, target, _header_for("probing", flags), flags)
        case ["probing" | "trie" as kind, source, target]:
            _build(source, target, _header_for(kind, flags), flags)
        case _:
            raise click.UsageError(f"expected {_USAGE}")


def _header_for(kind: str, flags: dict[str, Any]) -> Header:
    names = ("probability_bits", "backoff_bits", "pointer_bits", "probing_multiplier")
    given = {name: flags[name] for name in names if flags[name] is not None}
    if "pointer_bits" in given:
        given["pointer_bits"] = min(given["pointer_bits"], _MOST_POINTER_BITS)
    is_quantized = "probability_bits" in given
    if is_quantized and kind == "probing":
        raise SettingError("only a trie can be quantised; put the word trie before the files")
    if is_quantized:
        given.setdefault("backoff_bits", max(given["probability_bits"], 2))
    elif "backoff_bits" in given:
        raise SettingError("-b needs -q")
    structure = (
        _TRIES[is_quantized, "pointer_bits" in given] if kind == "trie" else Structure.PROBING
    )
    return Header(structure, (), not flags["omits_words"], **given)


def _check_not_binary(source: str) -> None:
    head = _files.head_of(source)
    name = _files.display_name(source)
    if is_kenlm(head):
        raise DataError(f"{name} is a KenLM binary already; give the ARPA file that it came from")
    if _storage.is_stored(head):
        raise DataError(f"{name} is a .vsm file, not ARPA; vsmcore convert makes a binary of one")


def _build(source: str, target: str, header: Header, flags: dict[str, Any]) -> None:
    _files.check_outputs([target], [source])
    _check_not_binary(source)
    space = Workspace(flags["megabytes"] << 20 if flags["megabytes"] else flags["memory"], None)
    with temporary_files_at(flags["temp_prefix"]):
        model = arpa.read(
            source,
            space,
            unknown_probability=flags["unknown_probability"],
            clamps_positive=flags["clamps_positive"],
            needs_end=not flags["allows_no_end"],
        )
        writing.write(target, model, header, space)
    output.note("SUCCESS")


def _show_sizes(source: str, header: Header) -> None:
    _check_not_binary(source)
    reader = Reader(source)
    reader.header()
    writing.check_order(len(reader.sizes))
    probing = f"-p {header.probing_multiplier:g}"
    bits = f"-q {header.probability_bits} -b {header.backoff_bits}"
    array = f"-a {header.pointer_bits}"
    remarks = [  # In the order of `Structure`.
        f"assuming {probing}",
        f"assuming -r models {probing}",
        "without quantization",
        f"assuming {bits} quantization ",
        f"assuming {array} array pointer compression",
        f"assuming {array} {bits} array pointer compression and quantization",
    ]
    headers = [
        dataclasses.replace(header, structure=kind, counts=tuple(reader.sizes))
        for kind in Structure
    ]
    sizes = [writing.size_without_words(one) - one.size for one in headers]
    power = sum(min(sizes) >= 10 * 1024**power for power in (1, 2, 3))
    width = max(len(str(max(sizes) // 1024**power)), 2)
    output.note(f"Memory estimate for binary LM:\ntype    {' kMG'[power] + 'B':>{width}}")
    for kind, n_bytes, remark in zip(Structure, sizes, remarks, strict=True):
        name = "trie" if kind.is_trie else "probing"
        output.note(f"{name:7} {n_bytes // 1024**power:{width}} {remark}")
