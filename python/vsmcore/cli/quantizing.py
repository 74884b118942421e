"""The options that make a linear classifier small."""

from typing import Any

from vsmcore._settings import Settings, setting

QUANTIZED_SUFFIX = ".ftz"


class QuantizeOptions(Settings):
    """In Python, these are arguments of `LinearClassifier.quantize`."""

    max_rows: int | None = setting(
        None, "Keep only this many words and n-grams of a quantised classifier.", at_least=1
    )
    part_size: int = setting(2, "Numbers of a quantised vector that share one byte.", at_least=1)
    quantize_norms: bool = setting(True, "Store each quantised vector's length apart.")
    quantize_output: bool = setting(False, "Quantise the labels' vectors too.")

    def arguments(self) -> dict[str, Any]:
        return {
            "max_rows": self.max_rows,
            "part_size": self.part_size,
            "norms": self.quantize_norms,
            "output": self.quantize_output,
        }
