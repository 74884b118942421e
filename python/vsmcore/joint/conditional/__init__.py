"""Language models that are conditioned on a source."""
