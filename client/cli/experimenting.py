"""The commands that work on many runs."""

import click

COMMANDS: list[click.Command] = []
