"""Many episodes of an environment in one trial."""

import contextlib
import hashlib
import json
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from scrimmage.errors import GameError, InputError
from scrimmage.learning import Array
from scrimmage.learning.sampling import derive
from scrimmage.learning.spaces import Spaces
from scrimmage.learning.tick import MAX_SLOTS
from scrimmage.protocol.pb import episodes_pb2 as pb
from scrimmage.protocol.pb.campaign_pb2 import Recording, Result
from scrimmage.replays import RULES
from scrimmage.settings.campaign import MAX_GAMES_PER_TRIAL
from scrimmage.settings.validation import validate

from ..match import Match, Outcome
from .bank import TRUNCATED, Bank, EpisodeError
from .campaign import MAX_REPLAY_VALUES, TaskSpec
from .messages import read_actions
from .transcripts import Transcriber

NO_LIMIT = 1 << 32

Opener = Callable[[TaskSpec, int, bool], Bank]


def episode_seeds(seed: int, numbers: Array) -> Array:
    """Of 32 bits, which is all that some environments take."""
    seeds: Array = derive(np.array([seed], np.uint64), numbers) >> np.uint64(32)
    return seeds


def seat_returns(returns: Array, seats: int, number: int) -> list[float]:
    """The mean over each seat's agents. With two seats, the first has one agent, and another in the next episode."""
    if seats == 1:
        return [float(returns.mean())]
    own = number % len(returns)
    return [float(returns[own]), float(np.delete(returns, own).mean())]


class EpisodeMatch(Match):
    def __init__(self, config: bytes, open_bank: Opener) -> None:
        self._config = given = pb.EnvironmentConfig.FromString(config)
        try:
            self._task = validate(TaskSpec, json.loads(given.task), "the environment's config")
        except json.JSONDecodeError:
            raise InputError("the environment's config has no task") from None
        if not 0 < given.slots <= MAX_GAMES_PER_TRIAL:
            raise InputError(f"slots is {given.slots}; it should be from 1 to {MAX_GAMES_PER_TRIAL}")
        self.campaign, self.seats, self._open_bank = given.campaign, self._task.seats, open_bank
        self._closing = contextlib.ExitStack()

    def begin(self) -> Outcome:
        given = self._config
        count = min(given.slots, given.games or given.slots)
        self._bank = bank = self._open_bank(self._task, count, not given.games)
        self._closing.callback(bank.close)
        if given.spaces and Spaces.model_validate_json(given.spaces) != bank.spaces:
            raise InputError(f"{self._task.game} has other spaces here than the policy has; install the same version")
        if count * bank.agents > MAX_SLOTS or self.seats > bank.agents:
            raise InputError(f"{count} episodes of {bank.agents} agents do not fit {self.seats} seats of one trial")
        self._envs, self._agents = np.divmod(np.arange(count * bank.agents), bank.agents)  # of each slot
        self._numbers, self._lengths = np.zeros(count, np.uint64), np.zeros(count, np.uint32)
        self._unpaid, self._returns = np.zeros(len(self._envs)), np.zeros(len(self._envs))
        self._seat_of = np.zeros(len(self._envs), np.bool_)
        self._bytes = bank.rows.view(np.uint8).reshape(len(bank.rows), -1)
        self._starts = np.cumsum([0, *bank.spaces.choices])[:-1]
        # An environment may carry something over from one episode to the next, so only its first can be played again.
        self._recordings: dict[int, list[float]] = {
            env: [] for env in range(min(count, given.recorded_slots)) if given.games
        }
        self._transcriber = Transcriber(bank) if given.transcribed and given.games else None
        self._dealt = self._playing = 0
        # Episodes that only a time limit ends would stay in step for ever, so that each update saw one phase of them.
        # In training, the first ones are therefore cut at evenly spread lengths, and give no result.
        self._limit = self._task.step_limit or NO_LIMIT
        self._cut_at = np.full(count, self._limit)
        if bank.time_limit and not given.games:
            self._cut_at[:-1] = np.ceil(np.arange(1, count) / count * min(bank.time_limit, self._limit))
        messages = [pb.Observation(spaces=bank.spaces.model_dump_json()) for _ in range(self.seats)]
        with self._blaming():
            self._deal(np.arange(count))
            return self._outcome(messages, [])

    def close(self) -> None:
        self._closing.close()

    @contextlib.contextmanager
    def _blaming(self) -> Iterator[None]:
        try:
            yield
        except EpisodeError as error:
            env, first = error.env or 0, np.array([self._config.first_game], np.uint64)
            number, step, shared = self._numbers[env : env + 1], self._lengths[env], not self._bank.seeds_episodes
            seed = episode_seeds(self._config.seed, first if shared else number)[0]
            where = "" if error.env is None else f" at step {step} of episode {number[0]}"
            whose = f"its vector environment of {len(self._numbers)} had" if shared else "reset with"
            raise GameError(f"{self._task.game} failed{where} ({whose} seed {seed}): {error}") from None

    def _deal(self, envs: Array) -> None:
        """Start episodes in as many of the environments as there are episodes left to play."""
        given, bank = self._config, self._bank
        if not len(envs := envs[: given.games - self._dealt] if given.games else envs):
            return
        numbers = np.arange(self._dealt, self._dealt + len(envs), dtype=np.uint64) + np.uint64(given.first_game)
        self._dealt, self._playing = self._dealt + len(envs), self._playing + len(envs)
        self._numbers[envs], self._lengths[envs] = numbers, 0
        self._unpaid.reshape(-1, bank.agents)[envs] = self._returns.reshape(-1, bank.agents)[envs] = 0
        if self.seats > 1:
            self._seat_of = self._agents != self._numbers[self._envs] % bank.agents
        bank.reset(envs, episode_seeds(given.seed, numbers))
        if bank.over[envs].any():
            raise EpisodeError(int(envs[bank.over[envs]][0]), "it has no agent to act after a reset")

    def _require(self, sound: Array, slots: Array, problem: str) -> None:
        if not sound.all():
            raise EpisodeError(int(self._envs[slots[~sound.reshape(len(slots), -1).all(1)][0]]), problem)

    def _rows(self, slots: Array) -> Array:
        rows = self._bytes[slots].view(self._bank.rows.dtype)[:, 0]
        for part in ("vector", "pixels"):
            if rows.dtype[part].base.kind == "f":
                self._require(np.isfinite(rows[part]), slots, "an observation is not finite (NaN or infinite)")
        return rows

    def _last_rows(self, slots: Array) -> Array:
        """An environment may allow no action once an episode is over, yet a learner must value its last observation."""
        rows = self._rows(slots)
        rows["mask"] |= ~rows["mask"].any(1, keepdims=True)
        return rows

    def _collect(self, slots: Array) -> bytes:
        earned, self._unpaid[slots] = self._unpaid[slots], 0
        return bytes(earned.astype("<f4"))

    def _of_seat(self, chosen: Array, seat: int) -> Array:
        return (chosen if self.seats == 1 else chosen & (self._seat_of == seat)).nonzero()[0]

    def _outcome(self, messages: Sequence[pb.Observation], results: Sequence[Result]) -> Outcome:
        self._asked = [self._of_seat(self._bank.asked, seat) for seat in range(self.seats)]
        if results:
            messages[0].returns.extend(result.reward for result in results)
        for message, slots in zip(messages, self._asked, strict=True):
            envs, rows = self._envs[slots], self._rows(slots)
            if len(self._starts) and len(slots) and not rows["mask"].all():
                self._require(np.logical_or.reduceat(rows["mask"], self._starts, 1), slots, "its mask allows no action")
            message.slots, message.games = slots.astype("<u4").tobytes(), self._numbers[envs].tobytes()
            message.turns = (self._lengths[envs] * self._bank.agents + self._agents[slots]).astype("<u4").tobytes()
            message.rewards, message.rows = self._collect(slots), rows.tobytes()
        return Outcome([message.SerializeToString() for message in messages], (), results, not self._playing)

    def _read(self, actions: Sequence[bytes]) -> tuple[Array, Array]:
        """The slots that were asked, in order, and their actions."""
        spaces, slots = self._bank.spaces, np.concatenate(self._asked)
        values = np.concatenate([read_actions(actions[seat], len(own), spaces) for seat, own in enumerate(self._asked)])
        if spaces.choices:
            legal = (values >= 0) & (values < spaces.choices)
            legal &= self._bank.rows["mask"][slots[:, None], legal * values + self._starts]
        else:
            lows, highs = (np.array(limits, np.float32) for limits in spaces.limits())
            legal = np.isfinite(values) & (values >= lows) & (values <= highs)
        if not legal.all():
            wrong = (~legal.all(1)).argmax()
            raise InputError(
                f"action {values[wrong].tolist()} is not legal in episode {self._numbers[self._envs[slots[wrong]]]}"
            )
        order = slots.argsort() if self.seats > 1 else slice(None)
        return slots[order], values[order]

    def _result(self, env: int) -> Result:
        own, number = slice(env * self._bank.agents, (env + 1) * self._bank.agents), int(self._numbers[env])
        mine, *theirs = seat_returns(self._returns[own], self.seats, number)
        course = self._bytes[own].tobytes() + self._returns[own].tobytes() + self._lengths[env].tobytes()
        digest = int.from_bytes(hashlib.blake2b(course, digest_size=8).digest())
        result = Result(game=number, reward=mine, length=int(self._lengths[env]), digest=digest)
        for other in theirs:
            result.points, result.points_against, result.reward_against = int(mine > other), int(other > mine), other
        if (values := self._recordings.pop(env, None)) is not None:
            result.recording.CopyFrom(Recording(seed=self._config.seed, values=values, rules=RULES))
        if self._transcriber:
            result.transcript.extend(self._transcriber.take(env))
        return result

    def _record(self, slots: Array, values: Array) -> None:
        if self._transcriber:
            self._transcriber.note_decisions(slots, values)
        for env, recording in list(self._recordings.items()):
            recording += values[self._envs[slots] == env].ravel().tolist()
            if len(recording) > MAX_REPLAY_VALUES:
                del self._recordings[env]

    def step(self, actions: Sequence[bytes]) -> Outcome:
        (slots, values), bank = self._read(actions), self._bank
        self._record(slots, values)
        self._lengths[self._envs[slots]] += 1
        with self._blaming():
            playing = ~bank.over
            bank.step(slots, values)
            if (late := (self._lengths >= self._cut_at) & ~bank.over).any():
                bank.cut(late.nonzero()[0])
            self._require(
                np.abs(bank.rewards) < 1e30, np.arange(len(self._envs)), "a reward is not finite (NaN or infinite)"
            )
            self._unpaid += bank.rewards
            self._returns += bank.rewards
            if self._transcriber:
                self._transcriber.note_outcome()
            bank.rewards[:] = 0
            messages = [pb.Observation() for _ in range(self.seats)]
            if not bank.endings.any():
                return self._outcome(messages, ())
            for seat, message in enumerate(messages):
                ended = self._of_seat(bank.endings > 0, seat)
                truncated = bank.endings[ended] == TRUNCATED
                message.ended_slots, message.ended_rewards = ended.astype("<u4").tobytes(), self._collect(ended)
                message.ended_truncated, message.ended_rows = (
                    truncated.tobytes(),
                    self._last_rows(ended[truncated]).tobytes(),
                )
            bank.endings[:] = 0
            finished = (bank.over & playing).nonzero()[0]
            results = [self._result(env) for env in finished[~(late & (self._cut_at < self._limit))[finished]].tolist()]
            self._cut_at[finished] = self._limit
            self._playing -= len(finished)
            self._deal(finished)
            return self._outcome(messages, results)
