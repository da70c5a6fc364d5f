"""ONNX Runtime against the policy itself, on observations as the environment gives them."""

import functools
import importlib
import json

import numpy as np
import onnx
import onnxruntime
import pettingzoo
import pytest
import torch
from games.episodes import registered
from games.spaces import Noise
from support import ROOT, scrimmage

from scrimmage import load
from scrimmage.checkpoint import POLICY, Checkpoint, Counters
from scrimmage.client.data.exporting import export
from scrimmage.client.runs import campaigns
from scrimmage.errors import InputError
from scrimmage.games.adapters.messages import random_actions
from scrimmage.games.registry import kind_of

STORED = ROOT / "tests/stored/format-2"
OBSERVATIONS = 1000


@pytest.fixture(autouse=True)
def one_thread():
    """Threads that wait for a busy core would take most of the time."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def untrained(path, game, *changes):
    """With every tensor at random, so that no scale is 1 and no bias 0."""
    campaign, rng = campaigns.load(game, ["learner.hidden=8", *changes]), np.random.default_rng(0)
    policy = importlib.import_module(f"scrimmage.{campaign.learner.service}.policy")
    if campaign.learner.algorithm == "dqn":
        tensors = {name: one.numpy() for name, one in policy.FrozenPolicy(campaign, {}).variables.items()}
    else:
        tensors = policy.weights(policy.build(campaign, campaign.spaces))
    for name, tensor in tensors.items():
        noise = rng.normal(0, 0.1 if tensor.ndim < 4 else 0.02, tensor.shape)
        tensors[name] = np.asarray(tensor + noise, np.float32)
    assert all(name.startswith(POLICY) for name in tensors)
    path.write_bytes(Checkpoint(campaign, Counters(), tensors).encode())
    return path


def seen_at_random(rules, count):
    """What the environment shows an agent: the observation, any mask, and the agent's place."""
    bank, seen = kind_of(rules).open(rules, 1, False), []
    see = bank._see

    def watch(slot, observation, info, mask=None):
        see(slot, observation, info, mask)
        latest[slot] = observation, info.get("action_mask") if info else None, slot

    bank._see, latest, turn = watch, {}, 0
    while len(seen) < count:
        if (turn := turn + 1) == 1 or bank.over[0]:
            bank.reset(np.arange(1), np.array([turn]))
        slots = bank.asked.nonzero()[0]
        seen += [latest[slot] for slot in slots]
        bank.step(slots, random_actions(bank.spaces, bank.rows["mask"][slots], turn, slots, slots))
        bank.endings[:] = 0
    return seen[:count]


def part(name, observation, mask, agent):
    if name in ("agent", "action_mask") and not (isinstance(observation, dict) and name == "action_mask"):
        return agent if name == "agent" else mask.astype(bool)
    keys = name.split(".")
    keys = keys if isinstance(observation, dict) and keys[0] in observation else keys[1:]
    return functools.reduce(lambda inner, key: inner[int(key) if key.isdigit() else key], keys, observation)


def check(player, folder, count, agent=None):
    exported = export(player, folder / "policy.onnx", agent=agent)
    onnx.checker.check_model(exported.path, full_check=True)
    policy, rules = load(player), Checkpoint.read(player).campaign
    seen = [one for one in seen_at_random(rules, count) if agent in (None, one[2])]
    session = onnxruntime.InferenceSession(exported.path)
    feed = {one.name: np.array([part(one.name, *each) for each in seen]) for one in session.get_inputs()}
    outputs = dict(zip(exported.outputs, session.run(None, feed), strict=True))
    start = getattr(kind_of(rules).open(rules, 1, False).flattener(agent).action_space, "start", 0)
    for place, (observation, mask, slot) in enumerate(seen):
        context, got = {"mask": mask, "agent": int(slot)}, {name: one[place] for name, one in outputs.items()}
        value = got["q_values"].max() if "q_values" in got else got["value"]
        assert value == pytest.approx(policy.value(observation, **context), rel=1e-3, abs=1e-3)
        if "probabilities" not in got:
            assert got["action"] == pytest.approx(policy.act(observation, **context), abs=1e-4)
            continue
        tables = policy.probabilities(observation, **context)
        tables = tables if isinstance(tables, list) else [tables]
        chances = got["probabilities"]
        assert chances[chances > 1e-12] == pytest.approx(
            [p for own in tables for p in own.values() if p > 1e-12], abs=1e-4
        )
        best = [own.argmax() for own in np.split(chances, np.cumsum(rules.spaces.choices)[:-1])]
        assert np.ravel(got["action"] - start).tolist() == best
    return exported


@pytest.mark.parametrize(
    ("run", "inputs"),
    [
        ("pendulum", {"observation": "float32 [batch, 3]"}),
        ("frozenlake", {"observation": "int64 [batch]"}),
        (
            "tictactoe",
            {"observation": "int8 [batch, 3, 3, 2]", "agent": "int64 [batch]", "action_mask": "int8 [batch, 9]"},
        ),
    ],
)
def test_a_trained_policy_makes_the_same_choices(tmp_path, run, inputs):
    assert check(STORED / run / "best.safetensors", tmp_path, OBSERVATIONS).inputs == inputs


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        ("vector", ()),
        ("vector", ("learner.algorithm=dqn", "learner.dueling=false")),
        ("parts", ("learner.algorithm=a2c", "learner.activation=relu", "learner.scale_returns=false")),
        ("images", ()),
        ("images", ("learner.network=mlp",)),
        ("images", ("learner.algorithm=dqn",)),
        ("images", ("learner.algorithm=dqn", "learner.network=mlp")),
        ("picture", ()),
    ],
)
def test_every_space_and_network(tmp_path, kind, changes):
    with registered(Noise, kwargs={"kind": kind}) as game:
        check(untrained(tmp_path / "policy.safetensors", game, *changes), tmp_path, 40)


def test_unlike_agents_are_exported_one_by_one(tmp_path):
    player = untrained(tmp_path / "policy.safetensors", "pettingzoo:toys/crowd-v0")
    for agent in range(len(pettingzoo.make("parallel", "toys/crowd-v0").possible_agents)):
        assert check(player, tmp_path, 30, agent).inputs == {"observation": f"float32 [batch, {agent + 1}]"}
    with pytest.raises(InputError, match="name one with --agent 0 to 2"):
        export(player, tmp_path / "policy.onnx")
    with pytest.raises(InputError, match="--agent cannot be 3"):
        export(player, tmp_path / "policy.onnx", agent=3)


@pytest.mark.parametrize(
    ("player", "name", "problem"),
    [
        (STORED / "rps", "a.onnx", "only those of Gymnasium and PettingZoo"),
        ("random", "a.onnx", "not a run folder or a checkpoint"),
        (STORED / "pendulum", "a.zip", "must end in .onnx"),
    ],
)
def test_what_cannot_be_exported_is_named(tmp_path, player, name, problem):
    with pytest.raises(InputError, match=problem):
        export(player, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_the_command_replaces_no_file_that_was_not_named(tmp_path):
    (tmp_path / "pendulum.onnx").write_text("mine")
    told = json.loads(scrimmage("export", STORED / "pendulum", "--json", cwd=tmp_path)[0])
    assert (told["file"], told["outputs"]["action"]) == (str(tmp_path / "pendulum-2.onnx"), "float32 [batch, 1]")
    assert (tmp_path / "pendulum.onnx").read_text() == "mine"
