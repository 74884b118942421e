"""A CUDA source file's machine code (SASS) for sm_90, from nvcc and cuobjdump."""

import importlib.metadata
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
INSTRUCTION_BYTES = 16

_LINE = re.compile(r"/\*[0-9a-f]{4,}\*/\s+(?:@(\S+) )?([\w.]+) *(.*?) *;")


@dataclass(frozen=True)
class Instruction:
    """Such as `@!P0 IMAD.WIDE R2, R4, 0x10, R6`."""

    guard: str
    opcode: str
    modifiers: tuple[str, ...]
    operands: tuple[str, ...]


def compile_kernels(source: Path) -> dict[str, list[Instruction]]:
    """By mangled name."""
    with tempfile.TemporaryDirectory() as folder:
        cubin = Path(folder) / "kernels.cubin"
        flags = ["-std=c++20", "-O3", "-DNDEBUG", "-arch=sm_90", f"-I{ROOT}", f"-I{ROOT}/csrc"]
        subprocess.run(["nvcc", *flags, "-cubin", "-o", cubin, source], check=True)
        return read_kernels(cubin)


def read_kernels(cubin: Path) -> dict[str, list[Instruction]]:
    command = [_tool("cuobjdump"), "-sass", cubin]
    environment = {"PATH": str(_tool("nvdisasm").parent)}
    listing = subprocess.check_output(command, env=environment, text=True)
    functions = listing.split("Function : ")[1:]
    return {text.split()[0]: [*map(_instruction, _LINE.findall(text))] for text in functions}


def _tool(name: str) -> Path:
    files = importlib.metadata.files(f"nvidia-cuda-{name}") or []
    return next(Path(file.locate()) for file in files if file.name == name)


def _instruction(fields: tuple[str, str, str]) -> Instruction:
    guard, name, operands = fields
    opcode, *modifiers = name.split(".")
    cleaned = (operand.strip().replace(".reuse", "") for operand in operands.split(","))
    return Instruction(guard or "PT", opcode, tuple(modifiers), tuple(filter(None, cleaned)))
