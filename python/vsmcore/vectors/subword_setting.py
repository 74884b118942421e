"""The setting of the lengths of character n-grams, which every model reads alike."""

from typing import Any

from vsmcore._settings import NUMBERS, setting
from vsmcore.vectors.subwords import MOST_CHARACTERS


def subwords_setting(
    default: tuple[int, int] | str | None, usual: tuple[int, int], help: str
) -> Any:
    """A pair of lengths, or None. True stands for the `usual` ones, and 0 or False for None.

    It takes "auto" too, if that is its default.
    """
    takes_auto = default == "auto"

    def read(value: Any) -> Any:
        if takes_auto and isinstance(value, str) and value == "auto":
            return value
        lengths = list(usual) if value is True else NUMBERS[0](value)
        if lengths in ([0], [0, 0]):
            return None
        shortest, longest = lengths
        if shortest > longest:
            raise ValueError
        return shortest, longest

    wanted = f"the least and the most characters, such as {usual[0]},{usual[1]}, or 0 for none"
    reader = read, f"{wanted}, or 'auto'" if takes_auto else wanted
    return setting(default, help, at_least=1, at_most=MOST_CHARACTERS, reader=reader)
