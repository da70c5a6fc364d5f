"""The actor that plays both games by rules of thumb."""
