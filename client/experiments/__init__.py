"""Comparing players."""
