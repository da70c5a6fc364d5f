"""Paths, odds and threats, for the bots, the encoders, the web page and users alike.

Every chance counts the re-rolls that skills give, and no team re-roll.
"""
