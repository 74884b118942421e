"""Pictures of vectors, training and predictions. Each is a Matplotlib figure."""

from vsmcore.plots.maps import analogies, word_map
from vsmcore.plots.projector import export_projector
from vsmcore.plots.results import confusion, training
from vsmcore.plots.trees import tree

__all__ = ["analogies", "confusion", "export_projector", "training", "tree", "word_map"]
