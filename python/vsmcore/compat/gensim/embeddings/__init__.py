"""What the classes of `gensim.models` are made of. Nothing here is public."""
