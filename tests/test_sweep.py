"""Sweeps, with the real command."""

import json
import random
import signal
import subprocess

import pytest
import uvloop
from hypothesis import given
from hypothesis import strategies as st
from support import Stack, finish, rows, wait_until

from scrimmage import checkpoint
from scrimmage.client.experiments import workers
from scrimmage.client.experiments.ledger import RunEntry, claim
from scrimmage.client.experiments.plan import Range, SweepPlan, drawn_text, name_of, parse_seeds
from scrimmage.client.experiments.search import Search
from scrimmage.client.runs import campaigns
from scrimmage.client.runs.folder import RunFolder
from scrimmage.errors import InputError
from scrimmage.settings.deployment import Deployment, Service

GUESS = ("gymnasium:toys/Guess-v0", "--set", "evaluation.games=8", "--set", "learner.steps_per_update=8")


def test_seeds_are_numbers_and_ranges():
    assert parse_seeds(" 1 - 3,7,2") == [1, 2, 3, 7]
    for text in ("", "5-1", "a", "1-", "-1", "1-99999999999999", "1.5"):
        with pytest.raises(InputError, match="--seeds"):
            parse_seeds(text)


def test_a_grid_is_every_value_with_every_other():
    plan = SweepPlan("botbowl-1", [1], ["learner.hidden=8, 16", 'evaluation.opponents=["random","champion"],heuristic'])
    assert [(one.learner.hidden, one.evaluation.opponents) for _, one in plan.grid] == [
        (hidden, opponents) for hidden in (8, 16) for opponents in (["random", "champion"], ["heuristic"])
    ]
    assert set(plan.services) == {Service.A2C_AGENT, Service.RANDOM_AGENT, Service.HEURISTIC_AGENT}


def test_a_range_takes_its_type_from_its_key_and_its_scale_from_its_ends():
    tune = ["learner.hidden=8:32", "learner.learning_rate=1e-4:1e-2", "learner.entropy_coef=0:1"]
    assert SweepPlan(
        "botbowl-1", [1], tune=[*tune, "rewards.win=1:100:linear", "learner.optimizer=adam,rmsprop"]
    ).space == {
        "learner.hidden": Range(8, 32, log=False, whole=True),
        "learner.learning_rate": Range(1e-4, 1e-2, log=True, whole=False),
        "learner.entropy_coef": Range(0, 1, log=False, whole=False),
        "rewards.win": Range(1, 100, log=False, whole=False),
        "learner.optimizer": ["adam", "rmsprop"],
    }
    assert drawn_text(Range(0.999, 0.9999, False, False), 0.99954321987) == "0.9995432"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"vary": ["learner.hiden=8,16"]}, "the nearest valid one is 'learner.hidden'"),
        ({"vary": ["learner.hidden=8,0"]}, "with learner.hidden=0: learner.hidden cannot be 0"),
        ({"vary": ["learner.hidden"]}, "expected KEY=A,B"),
        ({"vary": ["learner.hidden=8,8.0"]}, "give the same campaign"),
        ({"vary": ["steps=100,200"], "steps": 50}, "--steps and --minutes replace"),
        ({"vary": ["seed=1,2"]}, "given by --seeds"),
        ({"vary": ["opponent=random,nobody"]}, "unknown player 'nobody'"),
        ({"vary": [f"{key}={'1,' * 99}1" for key in "abcde"]}, "10,000,000,000 runs"),
        ({"changes": ["steps=0"]}, "may never end"),
        ({"tune": ["learner.gamma=0.9:2"]}, "learner.gamma cannot be 2"),
        ({"tune": ["learner.gamma=1:0.9"]}, "LOW must be below HIGH"),
        ({"tune": ["learner.gamma=0:1:log"]}, "above 0 on a log scale"),
        ({"tune": ["learner.gamma=0.9"]}, "expected LOW:HIGH"),
        ({"tune": ["learner.hidden=4.5:9"]}, "whole numbers"),
        ({"tune": ["opponent=random,heuristic"]}, "measured against"),
        ({"tune": ["learner.gamma=0:1"], "changes": ["evaluation.games=0"]}, "cannot be 0"),
        ({"candidates": 5}, "needs something to --tune"),
    ],
)
def test_a_bad_plan_is_refused_before_anything_runs(options, complaint):
    with pytest.raises(InputError, match=complaint):
        SweepPlan("botbowl-1", [1], **options)


@given(st.lists(st.text(max_size=200), min_size=2, max_size=2, unique=True))
def test_settings_have_safe_names_of_their_own(values):
    one, other = (name_of({"opponent": value}, seed=1) for value in values)
    assert one.lower() != other.lower()
    assert (len(one) < 200, one.isascii(), "/" in one) == (True, True, False)


def test_a_search_goes_by_results_and_prunes_what_trails_them():
    space = {"x": Range(0, 1, False, False)}
    ended = [
        RunEntry(state="finished", seed=0, setting={"x": str(x / 20)}, merit=-abs(x - 16), curve={10: 1, 50: 1})
        for x in range(21)
    ]
    drawn = [float(Search(space, ended, 30).ask(number, None)[1]["x"]) for number in range(22, 31)]
    assert 0.7 < sorted(drawn)[4] < 0.9
    trial, kept = Search(space, ended, 30).ask(22, RunEntry(seed=0, setting={"x": "0.125"}, curve={10: 0}))
    assert (kept, trial.should_prune()) == ({"x": "0.125"}, False)
    trial.report(0.5, 50)
    assert trial.should_prune()


def states(out):
    path = out / "sweep.json"
    return {name: run["state"] for name, run in json.loads(path.read_text())["runs"].items()} if path.exists() else {}


def stamps(run):
    return {path: path.stat().st_mtime_ns for path in run.rglob("*")}


@pytest.mark.slow
def test_a_sweep_that_is_killed_at_random_moments_ends_with_the_same_runs_and_repeats_none(stack, tmp_path):
    out, rng, finished, kills = tmp_path / "sweep", random.Random(15), {}, 0
    command = ("sweep", *GUESS, "--seeds", "1-2", "--vary", "learner.hidden=8,16", "--steps", 2000, "--out", out)
    command += ("--set", "checkpoint_seconds=0.2", "--jobs", 2)
    (out / "learner.hidden=8,seed=1").mkdir(parents=True)
    (out / "learner.hidden=8,seed=1/.draft-toml").write_text("game =")  # as the earliest kill leaves it
    (out / "sweep.json").write_text("{}")
    while True:
        process, before = stack.launch(*command), (out / "sweep.json").stat().st_mtime_ns
        wait_until(lambda before=before: (out / "sweep.json").stat().st_mtime_ns != before)
        try:
            process.wait(rng.uniform(0.2, 0.5) * 3**kills)
            break
        except subprocess.TimeoutExpired:
            process.kill()
            process.communicate()
        kills += 1
        finished = {name: stamps(out / name) for name, state in states(out).items() if state == "finished"} | finished
    assert "Of 4 runs, 4 finished" in finish(process)[0]
    assert kills >= 2
    assert {name: stamps(out / name) for name in finished} == finished
    runs = [path for path in out.iterdir() if path.is_dir()]
    made = sorted((one.learner.hidden, one.seed) for one in map(campaigns.of_run, runs))
    assert made == [(hidden, seed) for hidden in (8, 16) for seed in (1, 2)]
    for run in runs:
        assert {row["steps"] for row in rows(run, "evaluations.csv")} == set(range(200, 2001, 200))
        assert (run / "curves.png").exists()

    found = stack.json("compare", out, "--out", tmp_path / "figure.svg")
    assert (found["metric"], found["against"]) == ("mean_return", None)
    assert [(one["label"], len(one["runs"]), len(one["curve"]["low"])) for one in found["groups"]] == [
        ("learner.hidden=8", 2, 10),
        ("learner.hidden=16", 2, 10),
    ]
    assert "was begun with steps = 2000, and this sweep has 50" in stack.run(*command, "--steps", 50, status=2)[1]
    assert "was begun with steps = 2000" in stack.run(*command, "--steps", 50, "--seeds", 9, status=2)[1]
    respelt = [part.replace("8,16", "16,8.0") if isinstance(part, str) else part for part in command]
    assert "4 of the 4 runs" in stack.run(*respelt)[1]
    assert "is not a sweep" in stack.run(*command, "--out", runs[0], status=2)[1]


def test_a_sweep_goes_on_past_a_failed_run_and_is_extended(stack, tmp_path):
    command = ("sweep", *GUESS, "--vary", 'curriculum.start_from=nowhere/near,""', "--steps", 200, "--out", tmp_path)
    out, _ = stack.run(*command, "--seeds", 1, "--jobs", 1, "--json", status=1)
    failed, sound = json.loads(out)["runs"]
    assert (failed["state"], sound["state"], sound["evaluation"]["games"]) == ("failed", "finished", 8)
    assert "unknown player 'nowhere/near'" in failed["error"]
    out, err = stack.run(*command, "--seeds", "1-2", status=1)
    assert "1 of the 4 runs" in err
    assert "Of 4 runs, 2 finished, 2 failed" in out


def test_ctrl_c_saves_the_runs_in_progress_and_a_second_command_is_refused(stack, tmp_path):
    command = ("sweep", *GUESS, "--seeds", "1-2", "--jobs", 1, "--minutes", 2, "--out", tmp_path)
    process = stack.launch(*command)
    wait_until(lambda: rows(tmp_path / "seed=1"))
    refusal = stack.run(*command, status=2)[1]
    process.send_signal(signal.SIGINT)
    assert "2 still to do" in finish(process, 130)[0]
    assert "another command is sweeping" in refusal
    assert states(tmp_path) == {"seed=1": "begun"}
    assert checkpoint.load(tmp_path / "seed=1")[0].counters.steps > 0


def test_the_winner_of_a_search_is_measured_on_fresh_seeds_and_alone_compared(stack, tmp_path):
    command = ("sweep", *GUESS, "--tune", "learner.learning_rate=1e-6:1e-2", "--candidates", 4, "--steps", 1500)
    command += ("--seeds", "1-2", "--out", tmp_path, "--set", "evaluation.curve_points=2")
    swept = stack.json(*command)
    (winner,), searched, fresh = swept["winners"], swept["runs"][:4], swept["runs"][4:]
    returns = [run["evaluation"]["mean_return"] for run in searched if run["state"] == "finished"]
    assert winner["in_search"] == searched[winner["candidate"] - 1]["evaluation"]["mean_return"] == max(returns)
    assert [(run["seed"], run["setting"]) for run in fresh] == [(1, winner["setting"]), (2, winner["setting"])]
    assert len({run["seed"] for run in swept["runs"]}) == 6
    assert campaigns.of_run(tmp_path / fresh[0]["run"]).learner.learning_rate == float(*winner["setting"].values())
    (group,) = stack.json("compare", tmp_path)["groups"]
    assert (group["seeds"], group["mean"], group["interval"]) == ([1, 2], winner["mean"], winner["interval"])
    assert stack.json(*command) | {"seconds": 0} == swept | {"seconds": 0}

    with claim(tmp_path) as ledger:  # as if a later candidate had done better
        other = next(n for n in range(1, 4) if n != winner["candidate"])
        ledger.runs[f"search/candidate={other}"].merit = 1e9
        ledger.store()
    (later,) = stack.json(*command, "--seeds", 1)["winners"]
    found = stack.json("compare", tmp_path)
    assert (later["candidate"], [group["mean"] for group in found["groups"]]) == (other, [later["mean"]])
    assert sum("another winner" in remark for remark in found["remarks"]) == 2


def test_a_candidate_that_trails_is_pruned_long_before_its_end(stack, tmp_path):
    options = {"changes": ["evaluation.games=2", "evaluation.every_steps=10000"], "tune": ["learner.gamma=0:1"]}
    plan = SweepPlan("botbowl-1", [1], **options, minutes=2, candidates=4)
    with claim(tmp_path) as ledger:
        for number in (1, 2, 3):
            folder = RunFolder(tmp_path / f"search/candidate={number}", campaign := plan.grid[0][1])
            folder.path.mkdir(parents=True)
            folder.store_campaign()
            folder.save(checkpoint.Checkpoint(campaign, checkpoint.Counters(1), {}))
            unbeatable = {"merit": 2, "curve": dict.fromkeys(range(10_000, 10**6, 10_000), 2)}
            entry = RunEntry(state="finished", seed=0, setting={"learner.gamma": "0.5"}, **unbeatable)
            ledger.runs[f"search/candidate={number}"] = entry.model_copy(update={"evaluation": {"win_rate": 1}})
        ledger.store()
    sets = [part for change in options["changes"] for part in ("--set", change)]
    limits = ("--minutes", 2, "--candidates", 4, "--seeds", 1)
    process = stack.launch("sweep", "botbowl-1", *sets, "--tune", *options["tune"], *limits, "--out", tmp_path)
    wait_until(lambda: "candidate=1,seed=1" in states(tmp_path))
    process.send_signal(signal.SIGINT)
    assert "candidate=4: pruned after" in finish(process, 130)[1]
    assert states(tmp_path)["search/candidate=4"] == "pruned"


def addresses(monkeypatch, env, services, runs, jobs=None):
    for key, value in env.items():
        monkeypatch.setenv(key, value)

    async def look():
        async with workers.opened(services, "rps", runs, jobs) as found:
            return [{service: tuple(at) for service, at in place.addresses.items()} for place in found]

    return uvloop.run(look())


@pytest.mark.slow
def test_runs_are_spread_over_the_configured_learners_and_take_none_for_a_replica(stack, monkeypatch, tmp_path):
    with Stack(tmp_path, ["a2c_agent"]) as second:
        both = ",".join(f"127.0.0.1:{one['a2c_agent'].port}" for one in (stack, second))
        found = addresses(monkeypatch, stack.env | {"A2C_AGENT_HOST": both}, [Service.A2C_AGENT], 100)
    assert [",".join(map(str, one[Service.A2C_AGENT])) for one in found] == both.split(",") * workers.RUNS_PER_LEARNER


@pytest.mark.skipif(Deployment().cores < 2, reason="needs two cores")
def test_each_core_gets_a_worker_and_a_run(monkeypatch):
    private = {f"{service.upper()}_PORT": "0" for service in Service} | {"SCRIMMAGE_CORES": "2"}
    found = addresses(monkeypatch, private, [Service.RANDOM_AGENT], 100)
    assert len(found) == 2
    assert all(found[0][service] != found[1][service] for service in found[0])
