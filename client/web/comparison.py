"""Evaluating some runs on common ground. The server does one such evaluation at a time, and keeps only the latest."""

import asyncio
import logging
from collections.abc import Sequence

from scrimmage.errors import ScrimmageError
from scrimmage.games.kind import Values
from scrimmage.games.registry import kind_of

from ..experiments.common_ground import CommonGround, find_ground, measure
from ..runs.folder import POLICIES
from ..services.faults import Patience
from ..services.liveness import Timeouts
from ..trials.arena import Arena
from . import Json
from .catalogue import Catalogue
from .charts import evaluation_charts, families, standings
from .errors import BusyError
from .library import RUN_PREFIX, Library
from .reports import Report, against
from .services import Services

log = logging.getLogger(__name__)


class Comparison:
    def __init__(self, library: Library, catalogue: Catalogue, services: Services) -> None:
        self._library, self._catalogue, self._services = library, catalogue, services
        self._task: asyncio.Task[None] | None = None
        self.state: Json = {"status": "none", "runs": []}

    def _prepare(
        self, names: Sequence[str], opponent: str, chosen: Values
    ) -> tuple[list[Report], CommonGround, list[str]]:
        """The rules are the first run's, but for those that were chosen."""
        library, reports = self._library, [self._catalogue.report(name) for name in names]
        warnings = [library.player(RUN_PREFIX + name)[1] for name in names]
        for path in (path for report in reports for path in library.contents(report.run.path / POLICIES)):
            library.inside(path)
        first = reports[0].run.campaign
        kind, name = kind_of(first), None
        rules = {
            key: chosen.get(key, value) for key, value in first.model_dump(include=set(kind.inherited_keys)).items()
        }
        if kind.seats(first) > 1:
            player, warning = library.player(opponent)
            name, warnings = player.name, [*warnings, warning]
        at = find_ground([report.run for report in reports], name, rules)
        return (
            reports,
            at._replace(rules=at.rules.model_copy(update={"patience_seconds": 0.0})),
            [*filter(None, warnings)],
        )

    async def _measure(self, names: Sequence[str], opponent: str, chosen: Values, games: int) -> Json:
        reports, at, warnings = await asyncio.to_thread(self._prepare, names, opponent, chosen)
        ground, rules, measured = at.ground, at.rules, list[Report]()
        caption = against(self._library, rules, at.opponent.name if at.opponent else "") + kind_of(rules).setting(rules)
        arena = Arena(await self._services.having(*at.services), Timeouts.of(rules), Patience(0))
        async with arena.attended():
            for report in reports:
                run = await measure(arena, at, report.run._replace(series={}), games)
                measured.append(report._replace(run=run, captions={ground: caption}))
                self.state |= {"done": len(measured)}
        found = families(measured)
        return {
            "standings": standings(found),
            "charts": evaluation_charts(found),
            "warnings": [*dict.fromkeys(warnings)],
        }

    async def _run(self, names: Sequence[str], opponent: str, chosen: Values, games: int) -> None:
        try:
            self.state |= await self._measure(names, opponent, chosen, games) | {"status": "done"}
        except (ScrimmageError, OSError) as error:
            self.state |= {"status": "failed", "failure": self._library.worded(error)}
        except Exception as error:
            log.exception("an evaluation failed")
            self.state |= {"status": "failed", "failure": f"the server failed: {error!r}"}

    def begin(self, names: Sequence[str], opponent: str, chosen: Values, games: int) -> None:
        if self._task and not self._task.done():
            raise BusyError("another evaluation is under way; wait for it, or stop it")
        self.state = {"status": "running", "runs": list(names), "done": 0}
        self._task = asyncio.create_task(self._run(names, opponent, chosen, games))

    async def aclose(self) -> None:
        """Stop it, or forget its result."""
        if task := self._task:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
        if task is self._task:
            self.state = {"status": "none", "runs": []}
