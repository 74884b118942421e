"""Sentence vectors as weighted sums of rows."""
