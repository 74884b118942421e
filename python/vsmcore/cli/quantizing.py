"""The options that make a linear classifier small."""

from typing import Any

from vsmcore._settings import Settings, setting

QUANTIZED_SUFFIX = ".ftz"


class QuantizeOptions(Settings):
    """In Python, these are arguments of `LinearClassifier.quantize`."""

    max_rows: int | None = setting(
        None, "When quantising, prune the classifier to this many words and n-grams.", at_least=1
    )
    part_size: int = setting(
        2, "When quantising, the number of dimensions that are stored in one byte.", at_least=1
    )
    quantize_norms: bool = setting(True, "When quantising, store each vector's norm separately.")
    quantize_output: bool = setting(False, "When quantising, also quantise the output matrix.")

    def arguments(self) -> dict[str, Any]:
        return {
            "max_rows": self.max_rows,
            "part_size": self.part_size,
            "norms": self.quantize_norms,
            "output": self.quantize_output,
        }
