"""The actor that plays any game at random."""
