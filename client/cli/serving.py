"""The commands that run services."""

import contextlib

import click

from scrimmage import plugins

from .options import plugin_option


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@plugin_option
def services(names: tuple[str, ...]) -> None:
    """Run services until Ctrl-C: all six, or those named by their folders."""
    import asyncio

    from scrimmage.settings.deployment import Service, load_deployment, services_named

    from ..services.compiling import compile_once
    from ..services.processes import running
    from ..signals import run_until_stopped

    services = services_named(names)
    load_deployment()

    async def keep_up() -> None:
        if services != [Service.ORCHESTRATOR]:
            await compile_once()
        async with running(services, private=False) as children:
            for child in children:
                click.echo(child.announcement)
            click.echo("Ready. Ctrl-C stops.")
            await asyncio.Event().wait()

    with contextlib.suppress(KeyboardInterrupt):  # the only way to end
        run_until_stopped(keep_up())


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
def health(names: tuple[str, ...]) -> None:
    """Exit with 0 if the named services answer on this machine."""
    from ..services.health import check

    check(names)


@click.command("compile")
def compile_engine() -> None:
    """Compile the engine now, instead of on first use, and repair its cache."""
    from ..services.compiling import compile_all
    from ..signals import run_until_stopped

    run_until_stopped(compile_all())


@click.command("plugins")
@plugin_option
def list_plugins() -> None:
    """List the bots, rewards, networks and environments that plug-ins register here."""
    for key, offer in sorted(plugins.offers().items()):
        click.echo(f"{key:<40} {offer.record}")


COMMANDS = [services, health, list_plugins, compile_engine]
