"""Settings that a release knew by another name, or gave another default."""

_WINDOW = {"context": "window"}
_FROZEN = {"freeze_vectors": "frozen"}

# Programs, options and files may use either name.
OLD_NAMES: dict[str, dict[str, str]] = {
    "BilingualModel": {"frozen_language": "frozen"},
    "ConditionalLM": _WINDOW,
    "DCNN": _FROZEN,
    "NeuralLM": _WINDOW,
    "RecursiveNet": _FROZEN,
}

# Training settings whose defaults have improved since. A checkpoint that has the former value
# resumes with it.
FORMER_DEFAULTS: dict[str, dict[str, object]] = {
    "BilingualModel": {"margin": 16.0, "negatives": 50, "batch_size": 128},
    "ImageTextModel": {"margin": 0.2, "dropout": 0.15, "min_count": 2},
    "DCNN": {"filters": "rows", "maps": (12,), "top_k": 2, "l2": 0.0},
}
