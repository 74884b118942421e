"""KenLM's programs, with their flags, pipes and output."""
