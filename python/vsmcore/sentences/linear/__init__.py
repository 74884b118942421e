"""The linear classifier: the mean of n-grams' vectors, under one layer (Joulin et al. 2016)."""
