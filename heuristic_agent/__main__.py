import functools

from scrimmage.games.scripted import serve_scripted
from scrimmage.protocol.serving import main
from scrimmage.settings.deployment import Service

main(Service.HEURISTIC_AGENT, functools.partial(serve_scripted, name="heuristic", plugged=True))
