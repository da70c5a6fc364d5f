"""Many games of Blood Bowl in one trial. Each tick, every game gets one decision from whoever is to move in it."""

from collections.abc import Sequence

import numpy as np

from scrimmage.bloodbowl.campaign import BloodBowlCampaign
from scrimmage.compiled.jit import Array
from scrimmage.errors import InputError
from scrimmage.games.match import Match, Outcome
from scrimmage.protocol.pb import bloodbowl_pb2 as pb
from scrimmage.protocol.pb.campaign_pb2 import Result
from scrimmage.settings.validation import validate

from . import sequels
from .pending import gather
from .positions import legal_actions, pack
from .recorder import Recorder
from .table import Engine, NativeEngine, Table

SEATS = (0, 1)


def _engine(rules: BloodBowlCampaign) -> Engine:
    if rules.engine == "botbowl":
        from .interop.engine import BotbowlEngine

        return BotbowlEngine(rules.size, rules.games_per_trial, rules.raw_mask, rules.pathfinding)
    return NativeEngine(rules.size, rules.games_per_trial, rules.raw_mask, rules.pathfinding)


class BloodBowlMatch(Match):
    """An actor's side in a game is its seat, flipped in odd-numbered games."""

    def __init__(self, config: bytes) -> None:
        self._config = given = pb.EnvironmentConfig.FromString(config)
        values = {
            "size": given.size,
            "games_per_trial": given.slots or 1,
            "engine": given.engine or "native",
            "pathfinding": given.pathfinding,
            "raw_mask": given.raw_mask,
            "rewards": dict(given.rewards),
        }
        rules = validate(BloodBowlCampaign, values, "the Blood Bowl config")
        self.campaign = given.campaign
        self._table = Table(_engine(rules), rules.rewards, ask_forced=given.ask_forced, step_limit=given.step_limit)
        replayable = rules.engine == "native"  # botbowl rolls other dice from the same seed
        self._recorder = Recorder(given.recorded_slots if replayable else 0, given.seed)
        self._played: list[pb.Played] = []
        self._dealt = 0
        self._flips = np.zeros(rules.games_per_trial, np.int64)
        self._playing = self._deal(np.arange(rules.games_per_trial))
        self._asked: list[Array] = []

    def _deal(self, slots: Array) -> Array:
        """Start games in as many of the slots as there are games left to play, and return those."""
        if self._config.games:
            slots = slots[: self._config.games - self._dealt]
        numbers = np.arange(self._dealt, self._dealt + len(slots), dtype=np.uint64) + np.uint64(self._config.first_game)
        self._dealt += len(slots)
        self._flips[slots] = numbers % 2
        self._table.deal(slots, self._config.seed, numbers)
        return slots

    def _observe(self, slots: Array, endings: list[pb.Ending], results: Sequence[Result]) -> bytes:
        table = self._table
        counts, legal = legal_actions(table.games, slots)
        pending_counts, pending = gather(table.games, slots)
        rewards = table.collect(slots, table.sides[slots])
        potentials = table.potentials(slots, table.sides[slots])
        return pb.Observation(
            slots=slots.astype("<u2").tobytes(),
            games=table.numbers[slots].tobytes(),
            rewards=rewards.astype("<f4").tobytes(),
            potentials=b"" if potentials is None else potentials.astype("<f4").tobytes(),
            positions=pack(table.games, slots).tobytes(),
            legal_counts=counts.tobytes(),
            legal=legal.tobytes(),
            endings=endings,
            played=self._played,
            pending_counts=pending_counts.tobytes(),
            pending=pending.tobytes(),
            returns=[result.reward for result in results if not result.truncated],
        ).SerializeToString()

    def _outcome(self, endings: Sequence[list[pb.Ending]], results: Sequence[Result]) -> Outcome:
        seats = self._table.sides[self._playing] ^ self._flips[self._playing]
        self._asked = [self._playing[seats == seat] for seat in SEATS]
        observations = [self._observe(self._asked[seat], endings[seat], () if seat else results) for seat in SEATS]
        return Outcome(observations, results=results, over=not len(self._playing))

    def _endings(self, slots: Array, seat: int) -> list[pb.Ending]:
        rewards, over = self._table.collect(slots, self._flips[slots] ^ seat), self._table.is_over(slots)
        rows = zip(slots.tolist(), rewards.tolist(), over.tolist(), strict=True)
        return [pb.Ending(slot=slot, reward=reward, truncated=not finished) for slot, reward, finished in rows]

    def _result(self, ending: pb.Ending) -> Result:
        table, slot, side = self._table, ending.slot, self._flips[ending.slot]
        return Result(
            game=int(table.numbers[slot]),
            points=int(table.scores[slot, side]),
            points_against=int(table.scores[slot, 1 - side]),
            reward=table.totals[slot, side],
            truncated=ending.truncated,
            recording=self._recorder.take(slot),
        )

    def begin(self) -> Outcome:
        return self._outcome(([], []), ())

    def _read(self, actions: Sequence[bytes]) -> Array:
        """[asked games, any]: each one's action, and then its sequels."""
        chosen, start = np.full((len(self._playing), 1 + sequels.MOST), sequels.END), 0
        for seat, asked in enumerate(self._asked):
            answer, own = pb.Action.FromString(actions[seat]), chosen[start : start + len(asked)]
            if len(answer.actions) != len(asked):
                raise InputError(f"actor {seat + 1} sent {len(answer.actions)} actions for {len(asked)} games")
            own[:, 0], start = answer.actions[:], start + len(asked)
            if answer.sequels:
                width, rest = divmod(len(answer.sequels), 2 * max(1, len(asked)))
                if rest or width > sequels.MOST or not len(asked):
                    raise InputError(f"actor {seat + 1} sent sequels that do not fit its {len(asked)} games")
                own[:, 1 : 1 + width] = np.frombuffer(answer.sequels, "<i2").reshape(-1, width)
        return chosen

    def _play(self, slots: Array, actions: Array) -> None:
        self._table.play(slots, actions)
        self._recorder.add(slots, actions)

    def _play_on(self, slots: Array, chosen: Array, sides: Array, decisions: Array) -> None:
        """`sides` and `decisions` are from before the first of the chosen actions."""
        table, rows, due = self._table, np.arange(len(slots)), np.empty(len(slots), np.bool_)
        for depth in range(1, chosen.shape[1]):
            if not len(rows := rows[chosen[rows, depth] != sequels.END]):
                return
            own = slots[rows]
            sequels.are_due(table.games, own, chosen[rows, depth], sides[rows], decisions[rows] + depth, due)
            rows = rows[due[: len(rows)] & ~table.is_cut_off(own)]
            self._play(slots[rows], chosen[rows, depth])

    def step(self, actions: Sequence[bytes]) -> Outcome:
        table, playing, chosen, slots = self._table, self._playing, self._read(actions), np.concatenate(self._asked)
        sides, decisions = table.sides[slots], table.games["decisions"][slots]
        self._play(slots, chosen[:, 0].copy())
        if self._config.tell_actions:
            rows = zip(slots.tolist(), chosen[:, 0].tolist(), strict=True)
            self._played = [pb.Played(slot=slot, action=action) for slot, action in rows]
        else:
            self._play_on(slots, chosen, sides, decisions)

        ended = table.is_over(playing) | table.is_cut_off(playing)
        if not ended.any():
            return self._outcome(([], []), ())
        endings = [self._endings(playing[ended], seat) for seat in SEATS]
        results = [self._result(ending) for ending in endings[0]]
        self._playing = np.union1d(playing[~ended], self._deal(playing[ended]))
        return self._outcome(endings, results)


def warm_up() -> None:
    """A tick of the smallest game, with a sequel that cannot be played."""
    match = BloodBowlMatch(pb.EnvironmentConfig(size=1, ask_forced=True).SerializeToString())
    legal = [np.frombuffer(pb.Observation.FromString(seen).legal, "<u2") for seen in match.begin().observations]
    match.step([pb.Action(actions=own.tolist(), sequels=own.tobytes()).SerializeToString() for own in legal])
