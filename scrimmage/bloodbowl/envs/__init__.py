"""Blood Bowl as Gymnasium and PettingZoo environments, in the user's own process."""
