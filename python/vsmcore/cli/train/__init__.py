"""vsmcore train"""

import click

from vsmcore._registry import REGISTRY
from vsmcore.cli.train.counts import counts
from vsmcore.cli.train.doc2vec import doc2vec
from vsmcore.cli.train.generic import command_for
from vsmcore.cli.train.joint import bilingual, conditional_lm, image_text
from vsmcore.cli.train.language import neural_lm, ngram
from vsmcore.cli.train.linear import linear
from vsmcore.cli.train.sentence_encoder import sentence_encoder
from vsmcore.cli.train.sentences import recursive
from vsmcore.cli.train.words import word2vec


# These models take files of other kinds beside their text.
@click.group(
    commands=[
        word2vec,
        doc2vec,
        counts,
        ngram,
        neural_lm,
        linear,
        recursive,
        sentence_encoder,
        bilingual,
        conditional_lm,
        image_text,
    ]
)
def train() -> None:
    """Train a model."""


for _entry in REGISTRY.values():
    if _entry.command and _entry.command not in train.commands:
        train.add_command(command_for(_entry.load()), _entry.command)
