"""One warp's registers, read and written by the operands' names in a listing.

A 32-bit value is held as 32 int64, one for each lane, each from 0 to 2^32 - 1.
"""

import re
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

LANES = np.arange(32)
WORD = 0xFFFFFFFF

Lanes = NDArray[Any]

_ZEROS = np.zeros(32, np.int64)
_EVERY_LANE = np.ones(32, bool)
_CONSTANT = re.compile(r"c\[0x0\]\[(0x\w+)\]")


def signed(words: Lanes) -> Lanes:
    return words.astype(np.int32).astype(np.int64)


def is_predicate(operand: str) -> bool:
    return operand.lstrip("!U")[0] == "P"


def following(register: str, distance: int) -> str:
    """Wide values lie in consecutive registers, or constants."""
    if distance == 0 or register.endswith("Z"):
        return register
    if constant := _CONSTANT.fullmatch(register):
        return f"c[0x0][{int(constant[1], 16) + 4 * distance:#x}]"
    kind, number = register.split("R")
    return f"{kind}R{int(number) + distance}"


class Registers:
    def __init__(self, constants: bytes) -> None:
        self.active = _EVERY_LANE  # The lanes that the present instruction may write.
        self._constants = constants
        self._values: dict[str, Lanes] = defaultdict(lambda: _ZEROS)
        self._values |= {"SR_TID.X": LANES, "SR_LANEID": LANES, "SR_LTMASK": (1 << LANES) - 1}
        self._predicates: dict[str, Lanes] = defaultdict(lambda: ~_EVERY_LANE)
        self._predicates |= {"PT": _EVERY_LANE, "UPT": _EVERY_LANE}

    def predicate(self, operand: str) -> Lanes:
        return ~self._predicates[operand[1:]] if operand[0] == "!" else self._predicates[operand]

    def addend(self, operand: str) -> Lanes:
        """Hardware negates as ~x + 1, so -0 is 2^32, and carries."""
        if operand.lstrip("-")[0] == "0":
            return _ZEROS + (int(operand, 16) & WORD)
        if operand[0] in "-~":
            return (self.addend(operand[1:]) ^ WORD) + (1 if operand[0] == "-" else 0)
        if operand[0] == "c":
            start = self.address(operand)[self.active.argmax()]
            return _ZEROS + int.from_bytes(self._constants[start : start + 4], "little")
        return self._values[operand]

    def word(self, operand: str) -> Lanes:
        return self.addend(operand) & WORD

    def wide(self, operand: str) -> Lanes:
        return self.word(operand) | self.word(following(operand, 1)) << 32

    def real(self, operand: str) -> Lanes:
        if operand.lstrip("+-")[0] in "0123456789IQ":
            return np.full(32, float(operand.replace("QNAN", "nan")), np.float32)
        if operand[0] == "-":
            return -self.real(operand[1:])
        if operand[0] == "|":
            return np.abs(self.real(operand[1:-1]))
        return self.addend(operand).astype(np.uint32).view(np.float32)

    def double(self, operand: str) -> Lanes:
        if operand[0] == "-":
            return -self.double(operand[1:])
        return self.wide(operand).view(np.float64)

    def address(self, operand: str) -> Lanes:
        """Such as `desc[UR4][R2.64+0x8]`, `[R3+UR5+-0x4]` or `c[0x0][0x210]`."""
        total = _ZEROS
        for term in operand[operand.rindex("[") + 1 : -1].split("+"):
            if term.endswith(".64"):
                total = total + self.wide(term.removesuffix(".64"))
            else:
                total = total + signed(self.word(term))
        return total

    def set_predicate(self, operand: str, values: Lanes) -> None:
        if not operand.endswith("T"):
            self._write(self._predicates, operand, values)

    def set_word(self, operand: str, values: Lanes) -> None:
        if not operand.endswith("Z"):
            self._write(self._values, operand, values & WORD)

    def set_wide(self, operand: str, values: Lanes) -> None:
        self.set_word(operand, values)
        self.set_word(following(operand, 1), values >> 32)

    def set_real(self, operand: str, values: Lanes) -> None:
        self.set_word(operand, values.astype(np.float32).view(np.uint32).astype(np.int64))

    def _write(self, file: dict[str, Lanes], name: str, values: Lanes) -> None:
        if name[0] == "U":  # A uniform register has one value for the whole warp.
            file[name] = np.full(32, values[self.active.argmax()])
        else:
            file[name] = np.where(self.active, values, file[name])
