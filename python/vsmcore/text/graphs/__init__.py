"""Graphs as corpora: reading their edges, and walking them."""
