"""A Cogment 2 orchestrator: the life of trials and the routing within them. It knows no game."""
