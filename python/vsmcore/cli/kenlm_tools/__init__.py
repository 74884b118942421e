"""KenLM's programs, with their flags, pipes and output."""

from vsmcore.cli.kenlm_tools.build_binary import build_binary
from vsmcore.cli.kenlm_tools.lmplz import lmplz
from vsmcore.cli.kenlm_tools.query import query

KENLM_TOOLS = [lmplz, build_binary, query]
