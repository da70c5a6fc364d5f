"""All that the agents of an episode saw and did. An environment's seed need not fix that, so it is written down."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from scrimmage.errors import GameError
from scrimmage.learning import Array
from scrimmage.learning.spaces import Spaces

from .bank import Bank

PIECE_BYTES = 1 << 16
MAX_EPISODE_BYTES, MAX_PACKED_BYTES = 1 << 30, 48 << 20  # of one episode: as it is, and compressed for one message
MAX_HELD_BYTES = 512 << 20  # compressed, of a trial's episodes in progress


def entry_type(spaces: Spaces) -> np.dtype[np.void]:
    """As `protos/episodes.proto` lays it out."""
    action = ("action", spaces.action_type, (spaces.dimensions,))
    return np.dtype([("agent", "<u2"), ("ending", "i1"), ("reward", "<f8"), action, ("row", spaces.row)])


def read(pieces: Iterable[bytes], spaces: Spaces) -> Array:
    return np.frombuffer(b"".join(map(zlib.decompress, pieces)), entry_type(spaces))


@dataclass
class _Transcript:
    pieces: list[bytes] = field(default_factory=list)
    rest: bytearray = field(default_factory=bytearray)
    size: int = 0
    packed: int = 0


class Transcriber:
    def __init__(self, bank: Bank) -> None:
        self._bank, self._type, self._held = bank, entry_type(bank.spaces), 0
        self._earned = np.zeros(len(bank.rows))
        self._transcripts = [_Transcript() for _ in bank.over]

    def _pack(self, transcript: _Transcript) -> None:
        piece = zlib.compress(transcript.rest, 1)
        transcript.pieces.append(piece)
        transcript.size, transcript.packed = transcript.size + len(transcript.rest), transcript.packed + len(piece)
        transcript.rest.clear()
        self._held += len(piece)
        if transcript.size > MAX_EPISODE_BYTES or transcript.packed > MAX_PACKED_BYTES:
            raise GameError(
                f"an episode of {self._bank.id} is too large to record: the limit is {MAX_EPISODE_BYTES >> 20:,} MiB, "
                f"or {MAX_PACKED_BYTES >> 20} MiB when compressed; end it sooner with --set step_limit=N"
            )
        if self._held > MAX_HELD_BYTES:
            raise GameError(
                f"the episodes being recorded take over {MAX_HELD_BYTES >> 20} MiB; play fewer with --concurrency"
            )

    def _note(self, slots: Array, values: Array | int) -> None:
        bank, entries = self._bank, np.zeros(len(slots), self._type)
        envs, entries["agent"] = np.divmod(slots, bank.agents)
        entries["ending"], entries["action"], entries["row"] = bank.endings[slots], values, bank.rows[slots]
        entries["reward"], self._earned[slots] = self._earned[slots], 0
        for env, entry in zip(envs.tolist(), entries.view(f"V{entries.itemsize}").tolist(), strict=True):
            transcript = self._transcripts[env]
            transcript.rest += entry
            if len(transcript.rest) >= PIECE_BYTES:
                self._pack(transcript)

    def note_decisions(self, slots: Array, values: Array) -> None:
        """Before the bank takes a step."""
        self._note(slots, values)

    def note_outcome(self) -> None:
        """After it, while the bank still has the step's rewards and endings."""
        self._earned += self._bank.rewards
        if len(ended := self._bank.endings.nonzero()[0]):
            self._note(ended, 0)

    def take(self, env: int) -> list[bytes]:
        """Of the episode that has just ended."""
        transcript, self._transcripts[env] = self._transcripts[env], _Transcript()
        self._pack(transcript)
        self._held -= transcript.packed
        self._earned.reshape(-1, self._bank.agents)[env] = 0
        return transcript.pieces
