"""The actor that plays both games at random."""
