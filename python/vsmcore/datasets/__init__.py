"""Where standard data comes from."""
