"""Paragraph vectors (Le and Mikolov 2014), on the kernels of word2vec."""
