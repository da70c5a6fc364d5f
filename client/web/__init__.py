"""`scrimmage web`: runs, replays and games against agents, in a browser."""

from typing import Any

Json = dict[str, Any]
