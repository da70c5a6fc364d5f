"""The `scrimmage` command: campaigns, run folders, evaluation, and starting local services."""
