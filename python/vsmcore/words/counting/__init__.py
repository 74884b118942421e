"""Word vectors by counting contexts, weighting the counts and reducing them."""
