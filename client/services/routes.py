"""The IP addresses at which hosts can reach each other."""

import contextlib
import socket
from collections.abc import Sequence

from scrimmage.settings.deployment import Address, is_loopback, resolve


def outward_ips(addresses: Sequence[Address]) -> list[str]:
    """An IP address for each, at which the others find it. It may block on a name server.

    One that is loopback from here is on this machine, which the others know by its address on the route to them.
    A host without an address or a route is left as it is: the call to it will report the outage.
    """
    ips = [next(iter(resolve(address.host)), address.host) for address in addresses]
    elsewhere = [ip for ip in ips if not is_loopback(ip)]
    if 0 < len(elsewhere) < len(ips):
        family = socket.AF_INET6 if ":" in elsewhere[0] else socket.AF_INET
        with contextlib.suppress(OSError), socket.socket(family, socket.SOCK_DGRAM) as probe:
            probe.connect((elsewhere[0], addresses[0].port))  # picks the route, and sends nothing
            return [probe.getsockname()[0] if is_loopback(ip) else ip for ip in ips]
    return ips
