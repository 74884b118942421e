"""vsmcore train"""

import click

from vsmcore.cli.train.counts import counts
from vsmcore.cli.train.joint import bilingual, conditional_lm, image_text
from vsmcore.cli.train.language import neural_lm, ngram
from vsmcore.cli.train.sentences import dcnn, recursive
from vsmcore.cli.train.words import word2vec


@click.group(
    commands=[
        word2vec,
        counts,
        ngram,
        neural_lm,
        dcnn,
        recursive,
        bilingual,
        conditional_lm,
        image_text,
    ]
)
def train() -> None:
    """Train a model."""
