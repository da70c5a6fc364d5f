"""What a game is, the registry of them, and the adapters that make games of Gymnasium and PettingZoo environments."""
