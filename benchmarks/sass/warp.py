"""Running a kernel's machine code as a grid of one warp, to count the instructions it issues."""

import numpy as np
from numpy.typing import NDArray

from benchmarks.sass.arithmetic import OPERATIONS
from benchmarks.sass.listing import INSTRUCTION_BYTES, Instruction
from benchmarks.sass.memory import Memory
from benchmarks.sass.registers import Lanes, Registers, following

# Where sm_90 puts things: blockDim.x and the arguments among the constants, and shared memory.
_BLOCK_SIZE = (32).to_bytes(4, "little")
_ARGUMENTS_START = 0x210
_SHARED_START = 0x400
_SHARED_BYTES = 48 << 10

_ACCESS_BYTES = {"U8": 1, "64": 8, "F64": 8, "128": 16, "F32x4": 16}


class Warp:
    def __init__(self, code: list[Instruction], arguments: bytes, memory: Memory) -> None:
        self._code = code
        self._registers = Registers(_BLOCK_SIZE.ljust(_ARGUMENTS_START, b"\0") + arguments)
        self._global = memory
        self._shared = Memory(_SHARED_START, _SHARED_BYTES)
        self._shared.place(np.full(_SHARED_BYTES, 0xFF, np.uint8))  # NaN, until it is written.
        self._paths = [(0, np.ones(32, bool))]  # Where each group of lanes goes on from.
        self._expected: dict[str, Lanes] = {}  # The lanes of each convergence barrier.
        self._arrived: dict[str, Lanes] = {}
        self._issues = np.zeros(len(code), np.int64)

    def run(self) -> NDArray[np.int64]:
        """How often each instruction was issued. One whose guard is false in every lane counts."""
        with np.errstate(all="ignore"):
            while self._paths:
                self._follow(*self._paths.pop())
        return self._issues

    def _follow(self, place: int, lanes: Lanes) -> None:
        while lanes.any():
            instruction = self._code[place]
            self._issues[place] += 1
            place += 1
            active = lanes & self._registers.predicate(instruction.guard)
            match instruction.opcode:
                case "BRA":
                    taken = self._taken(instruction, active)
                    if taken.any():
                        target = int(instruction.operands[-1], 16) // INSTRUCTION_BYTES
                        self._paths.append((target, taken))
                    lanes = lanes & ~taken
                case "EXIT":
                    lanes = lanes & ~active
                case "BSSY":
                    self._expected[instruction.operands[0]] = lanes
                    self._arrived[instruction.operands[0]] = np.zeros(32, bool)
                case "BSYNC":
                    barrier = instruction.operands[0]
                    self._arrived[barrier] |= lanes
                    lanes = self._arrived[barrier].copy()
                    if (lanes != self._expected[barrier]).any():
                        return
                case "NOP" | "YIELD":
                    pass
                case _ if active.any():
                    self._registers.active = active
                    self._execute(instruction)

    def _taken(self, branch: Instruction, active: Lanes) -> Lanes:
        if "DIV" in branch.modifiers:  # To a slow path, for a warp that is not converged.
            return active & ~active.all()
        if len(branch.operands) == 2:
            return active & self._registers.predicate(branch.operands[0])
        return active

    def _execute(self, instruction: Instruction) -> None:
        opcode, modifiers, operands = (
            instruction.opcode,
            instruction.modifiers,
            instruction.operands,
        )
        memory = self._shared if opcode in ("LDS", "STS") else self._global
        size = next((_ACCESS_BYTES[name] for name in modifiers if name in _ACCESS_BYTES), 4)
        if opcode in ("LDG", "LDS"):
            self._set_bytes(operands[0], memory.load(self._addresses(operands[1]), size))
        elif opcode in ("STG", "STS"):
            memory.store(self._addresses(operands[0]), self._bytes(operands[1], size))
        elif opcode == "REDG":
            change = self._bytes(operands[1], size).view("f8" if "F64" in modifiers else "f4")
            memory.add(self._addresses(operands[0]), change)
        elif opcode == "ATOMG" and "ADD" in modifiers and self._registers.active.sum() == 1:
            addresses = self._addresses(operands[2])
            before = memory.load(addresses, size)
            memory.add(addresses, self._bytes(operands[3], size).view(f"u{size}"))
            self._set_bytes(operands[1], before)
        elif operation := OPERATIONS.get(opcode.removeprefix("U")):
            operation(self._registers, modifiers, *operands)
        else:
            raise NotImplementedError(f"benchmarks/sass does not know {instruction}")

    def _addresses(self, operand: str) -> Lanes:
        return self._registers.address(operand)[self._registers.active]

    def _bytes(self, register: str, size: int) -> NDArray[np.uint8]:
        """A row for each active lane."""
        words = [self._registers.word(following(register, i)) for i in range(size // 4)]
        return np.stack(words, axis=1)[self._registers.active].astype(np.uint32).view(np.uint8)

    def _set_bytes(self, register: str, rows: NDArray[np.uint8]) -> None:
        padded = np.zeros((32, max(rows.shape[1], 4)), np.uint8)
        padded[self._registers.active, : rows.shape[1]] = rows
        for i, words in enumerate(padded.view(np.uint32).T):
            self._registers.set_word(following(register, i), words.astype(np.int64))
