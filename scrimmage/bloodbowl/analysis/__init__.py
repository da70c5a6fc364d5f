"""Paths, odds and threats: what takes a search to know about a position."""
