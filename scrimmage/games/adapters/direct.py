"""Observations and actions as a user's own code has them: for a plug-in's bot, and for a policy asked directly."""

from typing import Any, NamedTuple

import numpy as np

from scrimmage import plugins
from scrimmage.errors import InputError
from scrimmage.learning import Array
from scrimmage.learning.spaces import Spaces
from scrimmage.plugins import Registration
from scrimmage.protocol.actor import Actor

from ..translator import Translator
from .bank import Bank, SerialBank
from .messages import EpisodeCodec, random_actions


class Seen(NamedTuple):
    """An observation as it travels. For a batched bot, each array has a first axis of decisions."""

    vector: Array
    images: list[Array]  # each [height, width, channels]
    mask: Array


def _seen(rows: Array, spaces: Spaces) -> Seen:
    ends = np.cumsum([image.pixels for image in spaces.images], dtype=int)
    parts = zip(spaces.images, np.split(rows["pixels"], ends, 1), strict=False)
    images = [part.reshape(len(rows), image.height, image.width, image.channels) for image, part in parts]
    return Seen(rows["vector"], images, rows["mask"])


def _choose(entry: Registration, rows: Array, spaces: Spaces) -> Array:
    vector, images, mask = seen = _seen(rows.copy(), spaces)
    with entry.blamed():
        if entry.batched:
            chosen = entry.function(seen)
        else:
            chosen = [entry.function(Seen(vector[i], [one[i] for one in images], mask[i])) for i in range(len(rows))]
    try:
        actions: Array = np.asarray(chosen).reshape(len(rows), spaces.dimensions)
    except ValueError:
        actions = np.empty(0, object)
    if actions.dtype.kind not in ("biu" if spaces.choices else "biuf") or not np.isfinite(actions).all():
        form = f"{spaces.dimensions} {'whole' if spaces.choices else 'finite'} number{'s' * (spaces.dimensions > 1)}"
        raise entry.fault(f"returned {chosen if entry.batched else chosen[0]!r:.80}; an action is {form}")
    if spaces.choices:
        places = (actions + np.cumsum([0, *spaces.choices[:-1]])).clip(0, sum(spaces.choices) - 1)
        legal = (actions >= 0) & (actions < spaces.choices) & np.take_along_axis(rows["mask"], places, 1)
        if not legal.all():
            raise entry.fault(f"chose {actions[~legal.all(1)][0].squeeze()}, which the mask does not allow")
    elif (
        outside := actions.astype(np.float32) != actions.astype(np.float32).clip(*np.array(spaces.limits(), np.float32))
    ).any():
        raise entry.fault(f"chose {actions[outside.any(1)][0]}, which is outside the bounds {spaces.bounds}")
    return actions


class PluggedActor(Actor):
    def __init__(self, entry: Registration, seed: int) -> None:
        self._entry, self._codec = entry, EpisodeCodec()

    async def act(self, observation: bytes, reward: float) -> bytes:
        tick = self._codec.read(observation, reward, False)
        if not len(tick.slots):
            return b""
        spaces = self._codec.spaces
        return self._codec.write(_choose(self._entry, tick.observations.view(spaces.row)[:, 0], spaces))


class TaskTranslator(Translator):
    """`mask` is for an environment whose observation does not hold it, and `agent` a place among `possible_agents`."""

    def __init__(self, bank: Bank) -> None:
        assert isinstance(bank, SerialBank)
        bank.reset(np.arange(1), np.arange(1))
        self._bank, self._needs_mask = bank, bank.has_mask_apart

    def _rows(self, seen: Any, mask: Any, agent: int | None) -> Array:
        agents = self._bank.agents
        if (agent is None and agents > 1) or (agent or 0) not in range(agents):
            raise InputError(f"agent should be the place of the one to act among possible_agents, 0 to {agents - 1}")
        if mask is None and self._needs_mask:
            raise InputError(f"{self._bank.id} allows only some actions; pass its mask, as in mask=info['action_mask']")
        try:
            return self._bank.row_of(agent or 0, seen, mask)
        except (ValueError, TypeError, LookupError) as error:
            raise InputError(f"that is not an observation of {self._bank.id}: {error}") from None

    def row(self, seen: Any, mask: Any = None, agent: int | None = None) -> Array:
        return self._rows(seen, mask, agent).view(np.uint8)[None]

    def ask(self, bot: str, seen: Any, seed: int, mask: Any = None, agent: int | None = None) -> Any:
        rows, spaces, zero = self._rows(seen, mask, agent), self._bank.spaces, np.zeros(1, np.uint64)
        if bot == "random":
            return self.action(random_actions(spaces, rows["mask"], seed, zero, zero), agent=agent)
        return self.action(_choose(plugins.find("bot", bot), rows, spaces), agent=agent)

    def action(self, actions: Array, **context: Any) -> Any:
        return self._bank.action_of(context.get("agent") or 0, actions)
