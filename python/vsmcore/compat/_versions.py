"""The releases whose interfaces vsmcore has."""

VERSIONS = {"gensim": "4.4.0", "fasttext": "0.9.2", "kenlm": "0.3.0"}
