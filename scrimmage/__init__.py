"""Scrimmage: a reinforcement-learning platform of Cogment-compatible services."""
