"""The environment service: it owns the rules, the rewards and the results of every game."""
