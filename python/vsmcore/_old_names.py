"""Settings that a release knew by another name. Programs, options and files may use either."""

_WINDOW = {"context": "window"}
_FROZEN = {"freeze_vectors": "frozen"}

OLD_NAMES: dict[str, dict[str, str]] = {
    "BilingualModel": {"frozen_language": "frozen"},
    "ConditionalLM": _WINDOW,
    "DCNN": _FROZEN,
    "NeuralLM": _WINDOW,
    "RecursiveNet": _FROZEN,
}
