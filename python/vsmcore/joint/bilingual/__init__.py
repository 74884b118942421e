"""One space for several languages."""
