"""Seating players in trials, and counting their results."""
