"""One space for images and sentences."""
