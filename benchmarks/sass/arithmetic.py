"""The sm_90 instructions that touch only registers, as far as the word2vec kernels use them.

Each function takes the registers, the modifiers and the operands. NVIDIA does not publish these
meanings, so whoever runs a kernel with them must check its result.
"""

import operator
from collections.abc import Callable

import numpy as np

from benchmarks.sass.registers import LANES, WORD, Lanes, Registers, is_predicate, signed

Modifiers = tuple[str, ...]

_COMPARISONS = {
    name: getattr(operator, name.lower()) for name in ("EQ", "NE", "LT", "LE", "GT", "GE")
}
_COMBINATIONS = {"AND": operator.and_, "OR": operator.or_, "XOR": operator.xor}
_FUNCTIONS = {"EX2": np.exp2, "LG2": np.log2, "RCP": np.reciprocal}


def _integer(registers: Registers, modifiers: Modifiers, operand: str) -> Lanes:
    return registers.word(operand) if "U32" in modifiers else signed(registers.word(operand))


def _split_carries(operands: tuple[str, ...]) -> tuple[list[str], list[str], list[str]]:
    """The predicates that take carries out, the sources, and the predicates that bring them in."""
    places = [place for place, operand in enumerate(operands) if not is_predicate(operand)]
    first, end = places[0], places[-1] + 1
    return list(operands[:first]), list(operands[first:end]), list(operands[end:])


def _set_sum(
    registers: Registers, target: str, total: Lanes, outs: list[str], ins: list[str]
) -> None:
    for carry in ins:
        total = total + registers.predicate(carry)
    registers.set_word(target, total)
    for number, carry in enumerate(outs):
        registers.set_predicate(carry, total >> 32 > number)


def _look_up(table: int, a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """Any logical function of three values, by its truth table."""
    result = a ^ a
    for row in range(8):
        if table >> row & 1:
            result = result | (a if row & 4 else ~a) & (b if row & 2 else ~b) & (
                c if row & 1 else ~c
            )
    return result


def move(registers: Registers, modifiers: Modifiers, target: str, source: str) -> None:
    if "64" in modifiers:
        registers.set_wide(target, registers.wide(source))
    else:
        registers.set_word(target, registers.word(source) & (0xFF if "U8" in modifiers else WORD))


def clear_pair(registers: Registers, _: Modifiers, target: str, source: str) -> None:
    registers.set_wide(target, registers.wide(source))


def move_halves(registers: Registers, _: Modifiers, target: str, *sources: str) -> None:
    """The compiler loads constants as -0 * 0 + two half-precision numbers."""
    if sources[:2] != ("-RZ", "RZ"):
        raise NotImplementedError("half-precision arithmetic")
    halves = np.array([float(sources[3]), float(sources[2])], np.float16)
    registers.set_word(target, np.full(32, halves.view(np.uint32)[0], np.int64))


def add(registers: Registers, _: Modifiers, target: str, *operands: str) -> None:
    outs, sources, ins = _split_carries(operands)
    _set_sum(registers, target, np.sum([*map(registers.addend, sources)], axis=0), outs, ins)


def multiply_add(registers: Registers, modifiers: Modifiers, target: str, *operands: str) -> None:
    outs, (a, b, c), ins = _split_carries(operands)
    product = _integer(registers, modifiers, a) * _integer(registers, modifiers, b)
    if "WIDE" not in modifiers and "HI" not in modifiers:
        _set_sum(registers, target, (product & WORD) + registers.addend(c), outs, ins)
    elif outs or ins:
        raise NotImplementedError("carries of a 64-bit product")
    elif "HI" in modifiers:
        registers.set_word(target, product + registers.wide(c) >> 32)
    else:
        registers.set_wide(target, product + registers.wide(c))


def shift_and_add(registers: Registers, modifiers: Modifiers, target: str, *operands: str) -> None:
    outs, (a, b, *upper, distance), ins = _split_carries(operands)
    value = signed(registers.word(a)) if "SX32" in modifiers else registers.word(a)
    if upper:
        value = value | registers.word(upper[0]) << 32
    shifted = value << int(distance, 16) >> (32 if "HI" in modifiers else 0)
    _set_sum(registers, target, (shifted & WORD) + registers.addend(b), outs, ins)


def funnel_shift(registers: Registers, modifiers: Modifiers, target: str, *sources: str) -> None:
    low, distance, high = map(registers.word, sources)
    bits = 64 if {"U64", "S64"} & set(modifiers) else 32
    distance = distance % bits if "W" in modifiers else np.minimum(distance, bits)
    value = high << 32 | low
    if "L" in modifiers:
        value = value << distance
    elif {"S32", "S64"} & set(modifiers):
        value = value >> distance
    else:
        value = (value.view(np.uint64) >> distance.view(np.uint64)).view(np.int64)
    registers.set_word(target, value >> 32 if "HI" in modifiers else value)


def bitwise(registers: Registers, _: Modifiers, *operands: str) -> None:
    *flags, target, a, b, c, table, either = operands
    result = _look_up(int(table, 16), *map(registers.word, (a, b, c))) & WORD
    registers.set_word(target, result)
    for flag in flags:
        registers.set_predicate(flag, (result != 0) | registers.predicate(either))


def logical(registers: Registers, _: Modifiers, first: str, second: str, *operands: str) -> None:
    sources = [registers.predicate(operand) for operand in operands[:3]]
    for target, table in zip((first, second), operands[3:], strict=True):
        registers.set_predicate(target, _look_up(int(table, 16), *sources))


def permute_bytes(registers: Registers, _: Modifiers, target: str, *sources: str) -> None:
    low, selector, high = map(registers.word, sources)
    result = np.zeros(32, np.int64)
    for place in range(4):
        choice = selector >> 4 * place
        byte = (high << 32 | low) >> 8 * (choice & 7) & 0xFF
        result |= np.where(choice & 8, (byte >> 7) * 0xFF, byte) << 8 * place
    registers.set_word(target, result)


def compare_integers(registers: Registers, modifiers: Modifiers, *operands: str) -> None:
    a, b = (_integer(registers, modifiers, operand) for operand in operands[2:4])
    holds = _COMPARISONS[modifiers[0]](a, b)
    if "EX" in modifiers:  # These are upper halves, and the lower ones settle a tie.
        holds = np.where(a == b, registers.predicate(operands[5]), holds)
    _set_comparison(registers, modifiers, operands, holds)


def compare_reals(registers: Registers, modifiers: Modifiers, *operands: str) -> None:
    a, b = map(registers.real, operands[2:4])
    is_unordered = np.isnan(a) | np.isnan(b)
    holds = np.where(is_unordered, modifiers[0].endswith("U"), _COMPARISONS[modifiers[0][:2]](a, b))
    _set_comparison(registers, modifiers, operands, holds)


def _set_comparison(
    registers: Registers, modifiers: Modifiers, operands: tuple[str, ...], holds: Lanes
) -> None:
    combine = next(_COMBINATIONS[name] for name in modifiers if name in _COMBINATIONS)
    other = registers.predicate(operands[4])
    registers.set_predicate(operands[0], combine(holds, other))
    registers.set_predicate(operands[1], combine(~holds, other))


def select(registers: Registers, _: Modifiers, target: str, a: str, b: str, choice: str) -> None:
    is_a = registers.predicate(choice)
    registers.set_word(target, np.where(is_a, registers.word(a), registers.word(b)))


def select_real(
    registers: Registers, _: Modifiers, target: str, a: str, b: str, choice: str
) -> None:
    is_a = registers.predicate(choice)
    registers.set_real(target, np.where(is_a, registers.real(a), registers.real(b)))


def add_min_max(registers: Registers, modifiers: Modifiers, target: str, *operands: str) -> None:
    *addends, limit, is_min = operands
    a = np.sum([*map(registers.word, addends)], axis=0) & WORD
    if "U32" not in modifiers:
        a = signed(a)
    b = _integer(registers, modifiers, limit)
    registers.set_word(
        target, np.where(registers.predicate(is_min), np.minimum(a, b), np.maximum(a, b))
    )


def min_max_real(registers: Registers, _: Modifiers, target: str, *operands: str) -> None:
    a, b = map(registers.real, operands[:2])
    is_min = registers.predicate(operands[2])
    registers.set_real(target, np.where(is_min, np.fmin(a, b), np.fmax(a, b)))


def special_function(registers: Registers, modifiers: Modifiers, target: str, source: str) -> None:
    registers.set_real(target, _FUNCTIONS[modifiers[0]](registers.real(source)))


def multiply_add_doubles(registers: Registers, _: Modifiers, target: str, *sources: str) -> None:
    a, b, c = map(registers.double, sources)
    registers.set_wide(target, (a * b + c).view(np.int64))


def integer_to_real(registers: Registers, modifiers: Modifiers, target: str, source: str) -> None:
    value = registers.wide(source) if "S64" in modifiers else _integer(registers, modifiers, source)
    if "F64" in modifiers:
        registers.set_wide(target, value.astype(np.float64).view(np.int64))
    else:
        registers.set_real(target, value)


def real_to_integer(registers: Registers, _: Modifiers, target: str, source: str) -> None:
    registers.set_word(
        target, np.clip(registers.real(source).astype(np.float64), 0, WORD).astype(np.int64)
    )


def change_precision(registers: Registers, modifiers: Modifiers, target: str, source: str) -> None:
    if modifiers[0] == "F64":
        registers.set_wide(target, registers.real(source).astype(np.float64).view(np.int64))
    else:
        registers.set_real(target, registers.double(source))


def pack_predicates(registers: Registers, _: Modifiers, target: str, *operands: str) -> None:
    bits = np.sum([registers.predicate(f"P{bit}") * (1 << bit) for bit in range(7)], axis=0)
    mask = int(operands[2], 16)
    registers.set_word(target, bits & mask | registers.word(operands[1]) & ~mask)


def unpack_predicates(registers: Registers, _: Modifiers, __: str, source: str, mask: str) -> None:
    register, _dot, byte = source.partition(".B")
    bits = registers.word(register) >> 8 * int(byte or 0)
    for bit in range(7):
        if int(mask, 16) >> bit & 1:
            registers.set_predicate(f"P{bit}", bits >> bit & 1 == 1)


def shuffle(registers: Registers, modifiers: Modifiers, _: str, target: str, *sources: str) -> None:
    value, lane = map(registers.word, sources[:2])
    source_lanes = {"IDX": lane, "BFLY": LANES ^ lane}[modifiers[0]] % 32
    if sources[2] != "0x1f" or not registers.active[source_lanes[registers.active]].all():
        raise NotImplementedError("a shuffle within part of a warp")
    registers.set_word(target, value[source_lanes])


def vote(registers: Registers, modifiers: Modifiers, *operands: str) -> None:
    *ballots, flag, source = operands
    votes = registers.predicate(source)[registers.active]
    registers.set_predicate(flag, np.full(32, votes.all() if "ALL" in modifiers else votes.any()))
    for ballot in ballots:
        registers.set_word(ballot, np.full(32, (1 << LANES[registers.active][votes]).sum()))


def _on_reals(function: Callable[..., Lanes]) -> Callable[..., None]:
    def run(registers: Registers, _: Modifiers, target: str, *sources: str) -> None:
        values = (registers.real(source).astype(np.float64) for source in sources)
        registers.set_real(target, function(*values))

    return run


def _on_word(function: Callable[[Lanes], Lanes]) -> Callable[..., None]:
    def run(registers: Registers, _: Modifiers, target: str, source: str) -> None:
        registers.set_word(target, function(registers.word(source)))

    return run


# An opcode with a U in front does the same on uniform registers.
OPERATIONS: dict[str, Callable[..., None]] = {
    "CS2R": clear_pair,
    "DFMA": multiply_add_doubles,
    "F2F": change_precision,
    "F2I": real_to_integer,
    "FADD": _on_reals(operator.add),
    "FFMA": _on_reals(lambda a, b, c: a * b + c),
    "FLO": _on_word(lambda word: np.frexp(word)[1].astype(np.int64) - 1),
    "FMNMX": min_max_real,
    "FMUL": _on_reals(operator.mul),
    "FSEL": select_real,
    "FSETP": compare_reals,
    "HFMA2": move_halves,
    "I2F": integer_to_real,
    "I2FP": integer_to_real,
    "IABS": _on_word(lambda word: np.abs(signed(word))),
    "IADD3": add,
    "IMAD": multiply_add,
    "ISETP": compare_integers,
    "LDC": move,
    "LEA": shift_and_add,
    "LOP3": bitwise,
    "MOV": move,
    "MUFU": special_function,
    "P2R": pack_predicates,
    "PLOP3": logical,
    "POPC": _on_word(lambda word: (word[:, None] >> LANES & 1).sum(axis=1)),
    "PRMT": permute_bytes,
    "R2P": unpack_predicates,
    "R2UR": move,
    "S2R": move,
    "S2UR": move,
    "SEL": select,
    "SHF": funnel_shift,
    "SHFL": shuffle,
    "VIADD": add,
    "VIADDMNMX": add_min_max,
    "VIMNMX": add_min_max,
    "VOTE": vote,
    "VOTEU": vote,
}
