"""Measurements through the interfaces that users call, beside botbowl and Cogment where they are installed."""
