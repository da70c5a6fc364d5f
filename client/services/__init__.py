"""Finding, starting and calling services."""
