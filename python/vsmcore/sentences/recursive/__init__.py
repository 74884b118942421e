"""Recursive networks and autoencoders."""
