"""Versioned maps from positions to a network's input, and from its choices to actions."""
