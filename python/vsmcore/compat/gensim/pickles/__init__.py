"""Reading the files that gensim saves, which are pickles, without running any of their code.

Python's `pickle` is not used. `opcodes` parses a file into plain values and inert stand-ins,
`names` says which classes it may mention, and `Pickled` checks each value as it is taken out.
"""

from vsmcore.compat.gensim.pickles.models import restore
from vsmcore.compat.gensim.pickles.pickled import (
    Pickled,
    from_bytes,
    is_pickle,
    read,
    starts_a_model,
)

__all__ = ["Pickled", "from_bytes", "is_pickle", "read", "restore", "starts_a_model"]
