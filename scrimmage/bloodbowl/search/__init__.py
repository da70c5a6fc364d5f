"""Looking ahead on the forward model, for `search:PLAYER`."""
