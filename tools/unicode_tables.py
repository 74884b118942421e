"""Writes csrc/text/unicode_tables.h, the classes of characters that mode="words" goes by.

    python3.10 tools/unicode_tables.py > csrc/text/unicode_tables.h

Saved models depend on these tables, so what they say must never change. They are of Unicode 13,
which every supported Python knows.
"""

import itertools
import sys
import unicodedata
from collections.abc import Iterable

UNICODE_VERSION = "13.0.0"
RANGES_PER_LINE = 4

# How the names of letters start, in the scripts that put no spaces between words.
UNSPACED_NAMES = (
    "BALINESE",
    "BOPOMOFO",
    "CJK ",
    "HALFWIDTH KATAKANA",
    "HANGZHOU",
    "HENTAIGANA",
    "HIRAGANA",
    "IDEOGRAPHIC",
    "JAVANESE",
    "KATAKANA",
    "KHMER",
    "LAO ",
    "MYANMAR",
    "NEW TAI LUE",
    "NUSHU",
    "TAI ",
    "THAI ",
    "VERTICAL IDEOGRAPHIC",
    "VERTICAL KANA",
    "YI ",
)
# Tangut, whose characters have no names in Python, later kana, and the planes of ideographs.
UNSPACED_BLOCKS = (
    range(0x3400, 0x4DC0),
    range(0x4E00, 0xA000),
    range(0x17000, 0x1B170),
    range(0x20000, 0x40000),
)
# Where later versions of Unicode add currency signs and emoji.
SYMBOL_BLOCKS = (range(0x20A0, 0x20D0), range(0x1F000, 0x1FFFE))

ZERO_WIDTH_SPACES = {0x200B, 0xFEFF}
DIRECTION_CONTROLS = {0x61C, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A)}
VISIBLE_FORMATS = {*range(0x600, 0x606), 0x6DD, 0x70F, 0x8E2, 0x110BD, 0x110CD}
HALFWIDTH_VOICING_MARKS = {0xFF9E, 0xFF9F}
INFORMATION_EMOJI = 0x2139  # Its category is that of a letter.

CLASS_BY_MAJOR_CATEGORY = {
    "L": "Letter",
    "M": "Mark",
    "N": "Letter",
    "P": "Punctuation",
    "S": "Symbol",
    "Z": "Space",
}
CLASS_BY_CATEGORY = {
    "Cc": "Space",
    "Cf": "Invisible",
    "Cn": "Letter",
    "Co": "Symbol",
    "Cs": "Letter",
    "Nd": "Digit",
    "Pc": "Letter",
}


def class_of(code: int) -> str:
    category = unicodedata.category(chr(code))
    name = unicodedata.name(chr(code), "")
    if code in ZERO_WIDTH_SPACES or code in DIRECTION_CONTROLS:
        return "Space"
    if code in VISIBLE_FORMATS or code == INFORMATION_EMOJI:
        return "Symbol"
    if code in HALFWIDTH_VOICING_MARKS:
        return "Mark"
    if "VARIATION SELECTOR" in name or name == "COMBINING GRAPHEME JOINER":
        return "Invisible"
    if category == "Cn" and any(code in block for block in SYMBOL_BLOCKS):
        return "Symbol"
    found = CLASS_BY_CATEGORY.get(category) or CLASS_BY_MAJOR_CATEGORY[category[0]]
    is_unspaced = name.startswith(UNSPACED_NAMES) or any(code in block for block in UNSPACED_BLOCKS)
    return "Unspaced" if found == "Letter" and is_unspaced else found


def print_ranges(name: str, codes: Iterable[int]) -> None:
    ranges = []
    for _, numbered in itertools.groupby(enumerate(codes), lambda pair: pair[1] - pair[0]):
        run = [code for _, code in numbered]
        ranges.append(f"{{0x{run[0]:04X}, 0x{run[-1]:04X}}},")
    print(f"\ninline constexpr CodeRange k{name}Ranges[] = {{")
    for start in range(0, len(ranges), RANGES_PER_LINE):
        print("   ", *ranges[start : start + RANGES_PER_LINE])
    print("};")


def main() -> None:
    if unicodedata.unidata_version != UNICODE_VERSION:
        raise SystemExit(f"run this under Python 3.10, which has Unicode {UNICODE_VERSION}")
    codes = range(sys.maxunicode + 1)
    classes = [class_of(code) for code in codes]
    print(f"// Written by tools/unicode_tables.py from Unicode {UNICODE_VERSION}. Do not edit.")
    print("#pragma once\n\nnamespace vsm {\n")
    print("struct CodeRange {\n  char32_t first, last;\n};\n")
    print("// clang-format off")
    for name in sorted(set(classes) - {"Letter"}):
        print_ranges(name, (code for code in codes if classes[code] == name))
    print_ranges("Unassigned", (code for code in codes if unicodedata.category(chr(code)) == "Cn"))
    print("// clang-format on\n\n}  // namespace vsm")


if __name__ == "__main__":
    main()
