"""Transcripts as a Minari dataset, in which each agent's part in a game is an episode."""

import contextlib
import dataclasses
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import minari  # type: ignore[import-untyped]
import numpy as np
from gymnasium import spaces as gym
from minari.data_collector import EpisodeBuffer  # type: ignore[import-untyped]
from minari.dataset._storages import get_minari_storage  # type: ignore[import-untyped]
from minari.dataset.minari_storage import MinariStorage, is_image_space  # type: ignore[import-untyped]
from minari.serialization import deserialize_space  # type: ignore[import-untyped]
from PIL import Image

from scrimmage.errors import InputError
from scrimmage.learning import Array
from scrimmage.learning.episodes import Episode, each_part
from scrimmage.learning.spaces import Spaces
from scrimmage.protocol.pb.campaign_pb2 import Result

from ..archive import Archive
from . import transcripts
from .bank import TERMINATED, TRUNCATED, Bank
from .campaign import TaskCampaign
from .flatten import MASK, Flattener, common_spaces, flat_mask, pick
from .match import episode_seeds

DATA, FORMAT = "data", "hdf5"
BUFFERED_BYTES, BUFFERED_EPISODES = 8 << 20, 256


def _padded(spaces: Spaces) -> Flattener:
    """Minari has one space for all agents. Those of unlike ones are kept as their shared policy sees them."""
    parts = {"vector": gym.Box(-np.inf, np.inf, (spaces.vector,))}
    low, high = (0, 255) if spaces.pixel_type == "uint8" else (-np.inf, np.inf)
    for number, image in enumerate(spaces.images):
        shape = (image.height, image.width, image.channels)
        parts[f"image_{number:02}"] = gym.Box(low, high, shape, np.dtype(spaces.pixel_type).type)
    if not spaces.choices:
        return Flattener(gym.Dict(dict(parts)), gym.Box(*np.array(spaces.limits(), np.float32)))
    action = gym.Discrete(spaces.choices[0]) if spaces.dimensions == 1 else gym.MultiDiscrete(spaces.choices)
    return Flattener(gym.Dict(dict(parts)), action)


def _without_jpeg(stored: Any, space: Any) -> Any:
    """Minari would hand these bytes to any of Pillow's decoders, and that of EPS is Ghostscript."""
    if isinstance(space, gym.Dict):
        return {key: _without_jpeg(stored[key], inner) for key, inner in space.spaces.items()}
    if isinstance(space, gym.Tuple):
        return tuple(map(_without_jpeg, stored, space.spaces))
    if is_image_space(space) and stored.shape[1:] != space.shape:
        return np.stack([np.asarray(Image.open(io.BytesIO(frame), formats=["JPEG"])) for frame in stored])
    return stored


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class _Stored(Episode):
    agent: int
    _observations: Any  # one more than the actions
    _masks: Array | None
    _flattener: Flattener
    _spaces: Spaces

    def observe(self, steps: slice = slice(None)) -> tuple[Any, Array | None]:
        observations = each_part(lambda part: part[: len(self)][steps], self._observations)
        return observations, None if self._masks is None else self._masks[steps]

    def decisions(self) -> tuple[Array, Array]:
        (observations, masks), rows = self.observe(), np.zeros(len(self), self._spaces.row)
        self._flattener.fill(rows, np.arange(len(self)), self._spaces, lambda path: pick(observations, path))
        if self._spaces.agents > 1:
            rows["vector"][:, self.agent - self._spaces.agents] = 1
        if masks is not None:
            rows["mask"] = masks
        actions, choices = self._flattener.values(self.actions), self._spaces.choices
        if not all(np.isfinite(part).all() for part in (rows["vector"], actions, self.rewards)):
            raise InputError(f"game {self.game} of the dataset has a NaN or an infinity")
        if choices and not ((actions >= 0) & (actions < choices)).all():
            raise InputError(f"game {self.game} of the dataset has an action outside its space")
        return rows.view(np.uint8).reshape(len(self), -1), actions


class MinariArchive(Archive):
    def __init__(
        self, rules: TaskCampaign, folder: Path, specimen: Callable[[], contextlib.AbstractContextManager[Bank]]
    ) -> None:
        self._rules, self._folder, self._specimen = rules, folder, specimen
        self._buffers: list[EpisodeBuffer] = []
        self._metadata: list[dict[str, Any]] = []
        self._buffered_bytes = 0

    def create(self, seed: int, author: str) -> None:
        with self._specimen() as bank:
            self._seed, self._spaces, self._flattener = seed, bank.spaces, bank.flattener() or _padded(bank.spaces)
            spec = getattr(bank.envs[0], "spec", None)
        spaces = self._flattener.observation_space, self._flattener.action_space
        place = self._folder.absolute() / DATA  # Minari cannot measure the size of a relative one
        self._storage = MinariStorage.new(place, *spaces, data_format=FORMAT, jpeg_encoding=False)
        name = re.sub(r"[^-\w]", "-", self._folder.resolve().name)
        metadata = {"dataset_id": name if re.fullmatch(r".+-v\d+", name) else f"{name}-v0", "algorithm_name": author}
        with contextlib.suppress(TypeError, ValueError):  # an environment that was registered as an object has no JSON
            if spec:
                limit = min(filter(None, [spec.max_episode_steps, self._rules.step_limit]), default=None)
                metadata["env_spec"] = dataclasses.replace(spec, max_episode_steps=limit).to_json()
        self._storage.update_metadata(metadata | {"minari_version": minari.__version__})

    def add(self, result: Result) -> None:
        spaces, flattener = self._spaces, self._flattener
        entries = transcripts.read(result.transcript, spaces)
        seed = int(episode_seeds(self._seed, np.array([result.game], np.uint64))[0])
        for agent in np.unique(entries["agent"]).tolist():
            own = entries[entries["agent"] == agent]
            for life in np.split(own, own["ending"][:-1].nonzero()[0] + 1):  # an agent may leave and come back
                if len(life) < 2:
                    continue
                rows, endings, rewards = life["row"], life["ending"][1:], life["reward"][1:].copy()
                masks = {MASK: rows["mask"].astype(np.int8)} if spaces.choices and not flattener.has_mask else {}
                self._buffers.append(
                    EpisodeBuffer(
                        seed=seed,
                        observations=flattener.observations(rows, spaces),
                        actions=flattener.actions(life["action"][:-1]),
                        rewards=rewards,
                        terminations=endings == TERMINATED,
                        truncations=endings == TRUNCATED,
                        infos=masks,
                    )
                )
                player = int(self._rules.seats > 1 and agent != result.game % spaces.agents)
                self._metadata.append(
                    {"game": result.game, "agent": agent, "player": player, "rewards_sum": sum(rewards)}
                )
        self._buffered_bytes += entries.nbytes
        if self._buffered_bytes >= BUFFERED_BYTES or len(self._buffers) >= BUFFERED_EPISODES:
            self._flush()

    def _flush(self) -> None:
        buffers, metadata, first = self._buffers, self._metadata, self._storage.total_episodes
        self._buffers, self._metadata, self._buffered_bytes = [], [], 0
        self._storage.update_episodes(buffers)
        self._storage.update_episode_metadata(metadata, range(first, first + len(metadata)))

    def close(self) -> None:
        self._flush()

    def episodes(self) -> Iterator[Episode]:
        try:
            yield from self._episodes()
        except InputError as error:
            raise InputError(f"{self._folder}: {error}") from None
        except (OSError, ValueError, LookupError, TypeError, AssertionError, NotImplementedError) as error:
            raise InputError(f"{self._folder} is damaged ({type(error).__name__}: {error!s:.200})") from None

    def _episodes(self) -> Iterator[Episode]:
        """Not by `MinariStorage.read`, which imports and calls the dataset's entry point if it lacks a space."""
        metadata = MinariStorage.read_raw_metadata(self._folder / DATA)
        if metadata["data_format"] != FORMAT:
            raise InputError(f"its format is {metadata['data_format']!r:.40}; only Minari's {FORMAT} can be read")
        if not {"observation_space", "action_space"} <= metadata.keys():
            raise InputError("it does not give its spaces, and Scrimmage runs no code that a dataset names")
        observation, action = (deserialize_space(metadata[f"{part}_space"]) for part in ("observation", "action"))
        flattener = Flattener(observation, action)
        spaces = self._rules.spaces or common_spaces([flattener])
        if spaces.agents == 1 and common_spaces([flattener]) != spaces:
            raise InputError(f"it has other observations or actions than {self._rules.game} has here")
        storage = get_minari_storage(FORMAT)(self._folder / DATA, observation, action, jpeg_encoding=False)
        places = range(storage.total_episodes)
        for stored, about in zip(storage.get_episodes(places), storage.get_episode_metadata(places), strict=True):
            seen, actions = _without_jpeg(stored["observations"], observation), stored["actions"]
            masks = flat_mask(seen[MASK]) if flattener.has_mask else (stored["infos"] or {}).get(MASK)
            masks = np.ones((len(actions), sum(spaces.choices))) if masks is None else masks[: len(actions)]
            yield _Stored(
                int(about.get("game", stored["id"])),
                int(about.get("player", 0)),
                actions,
                stored["rewards"],
                not stored["terminations"][-1],
                int(about.get("agent", 0)),
                seen,
                masks.reshape(len(actions), sum(spaces.choices)) != 0 if spaces.choices else None,
                flattener,
                spaces,
            )
