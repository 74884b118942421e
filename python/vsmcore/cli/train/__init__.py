"""vsmcore train"""

import click

from vsmcore.cli.train.language import neural_lm
from vsmcore.cli.train.sentences import dcnn, recursive
from vsmcore.cli.train.words import word2vec


@click.group(commands=[word2vec, neural_lm, dcnn, recursive])
def train() -> None:
    """Train a model."""
