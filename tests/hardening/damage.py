"""Ways to damage a file's bytes, arrays and records. `chance` is a `random.Random`."""

import json
import re
import struct

import numpy as np
import safetensors.numpy

WORDS = [b"nan", b"-inf", b"1e99", b"0", b"-1", b"4294967296", b"9" * 30, b"\n", b"\r", b" ", b"\t"]
WORDS += [
    b"\0",
    b"\xff",
    b"\xef\xbb\xbf",
    b"(",
    b")",
    b"(" * 3000,
    b"<s>",
    b"</s>",
    b"\\end\\",
    b"=",
    b'"',
    b",",
    b";",
    b"[",
    b"[" * 3000,
    b"null",
    b"\\ud83d",
    b"__label__",
    "\N{NO-BREAK SPACE}".encode(),
]
INTEGERS = [0, 1, -1, 2, 31, 64, 255, 4096, 2**31 - 1, 2**31, -(2**31), 2**32 - 1, 2**63 - 1]
SETTING_WORDS = ["", "hash", "trie", "bloom", "class", "tree", "hs", "lstm", "none", "tensor", "en"]


def damaged_bytes(contents, chance):
    contents = bytearray(contents)
    for _ in range(chance.choice([1, 1, 2, 5])):
        at, size = chance.randrange(len(contents) + 1), chance.choice([1, 2, 4, 30])
        match chance.randrange(7):
            case 0:
                contents[at : at + 1] = chance.randbytes(1)
            case 1:
                del contents[at : at + size if chance.random() < 0.8 else None]
            case 2:
                contents[at:at] = contents[chance.randrange(at + 1) :][:size]
            case 3:
                at = chance.randrange(min(at, 96) + 1) // 4 * 4
                contents[at : at + 4] = struct.pack("<I", chance.choice(INTEGERS) % 2**32)
            case 4:
                contents[at:at] = chance.choice(WORDS)
            case _:
                if len(fields := [one.span() for one in re.finditer(rb"[^\s=()]+", contents)]):
                    other = contents[slice(*chance.choice(fields))]
                    contents[slice(*chance.choice(fields))] = chance.choice([*WORDS, *[other] * 9])
    return bytes(contents)


def overwritten_bytes(contents, chance):
    """For a format of offsets, which would notice any change of length at once."""
    contents = bytearray(contents)
    for _ in range(chance.choice([1, 1, 2, 5])):
        contents[chance.randrange(len(contents))] = chance.randrange(256)
    return bytes(contents)


def damaged_array(array, chance):
    flat = array.copy().reshape(-1)
    if not flat.size or chance.random() < 0.2:
        return chance.choice([array[:-1], array[:0], np.concatenate([array, array[:1]]), flat])
    for _ in range(chance.choice([1, 1, 3, flat.size])):
        near = int(chance.choice(flat)) + chance.choice([-1, 0, 1]) if flat.dtype.kind != "f" else 0
        wild = [np.nan, np.inf, -1e30] if flat.dtype.kind == "f" else INTEGERS
        flat[chance.randrange(flat.size)] = np.array(
            chance.choice([near % 2**63, chance.choice(wild)])
        ).astype(flat.dtype)
    return flat.reshape(array.shape)


def damaged_record(value, chance):
    if isinstance(value, dict | list) and value and chance.random() < 0.9:
        place = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[place] = damaged_record(value[place], chance)
        return value
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return chance.choice([value + 1, value - 1, *INTEGERS])
    return chance.choice([None, [], {}, 3, *SETTING_WORDS])


def damaged_json(contents, chance):
    return json.dumps(damaged_record(json.loads(contents), chance)).encode()


def damaged_json_line(contents, chance):
    lines = contents.splitlines()
    row = chance.randrange(len(lines))
    lines[row] = damaged_json(lines[row], chance)
    return b"\n".join(lines)


def damaged_tensors(contents, chance):
    tensors = safetensors.numpy.load(contents)
    name = chance.choice(sorted(tensors))
    tensors[name] = damaged_array(tensors[name], chance)
    if chance.random() < 0.3:
        tensors[name] = tensors[name].astype(chance.choice(["?", "i1", "u8", "f2", "f8"]))
    return safetensors.numpy.save(tensors)


# By suffix, damage that gets past a format's first checks.
DEEPER_DAMAGE = {
    ".json": damaged_json,
    ".done": damaged_json,
    ".jsonl": damaged_json_line,
    ".safetensors": damaged_tensors,
    **dict.fromkeys([".spm", ".parquet", ".png", ".jpg", ".gif", ".tif"], overwritten_bytes),
}
