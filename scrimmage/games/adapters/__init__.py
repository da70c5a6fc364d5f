"""Any Gymnasium or PettingZoo environment as a game. An episode is what is elsewhere called a game."""
