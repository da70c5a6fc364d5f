"""The actor that plays by rules of thumb, in the games that have them."""
