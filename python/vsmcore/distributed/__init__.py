"""Training, counting and scoring on a Ray cluster."""

from vsmcore._errors import import_extra

import_extra("ray", "ray")

from vsmcore.distributed.fitting import fit
from vsmcore.distributed.inference import encode, predict, score

__all__ = ["encode", "fit", "predict", "score"]
