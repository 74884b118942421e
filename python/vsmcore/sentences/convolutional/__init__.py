"""The dynamic convolutional network."""
