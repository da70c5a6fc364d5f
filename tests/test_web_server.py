"""The web server without a browser: its guards, damaged files, and the life of a game."""

import dataclasses
import io
import json
import os
import random
import shutil

import grpc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from support import ROOT, Stack, scrimmage, wait_until
from web_support import STORED, STORED_2, serving

from scrimmage.checkpoint import Checkpoint, checkpoints_of
from scrimmage.client.web.catalogue import Catalogue
from scrimmage.client.web.charts import overview
from scrimmage.client.web.library import Library
from scrimmage.protocol.pb import cogment_pb2 as pb
from scrimmage.protocol.pb.cogment_pb2_grpc import TrialLifecycleSPStub

SECRET = "outside-the-runs"
ABANDON_SECONDS = 4


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    outside, runs = shutil.copytree(STORED / "bloodbowl", folder / SECRET), folder / "runs"
    for name in ("sound", "group/nested", "torn", "linked-metrics", "linked-checkpoints", "piped", "not-utf8-\udcff"):
        shutil.copytree(STORED / "bloodbowl", runs / name)
    (runs / "torn/metrics.csv").write_text("steps,seconds\nmany,1\n")
    (runs / "linked-metrics/metrics.csv").unlink()
    (runs / "linked-metrics/metrics.csv").symlink_to(outside / "metrics.csv")
    shutil.rmtree(runs / "linked-checkpoints/checkpoints")
    (runs / "linked-checkpoints/checkpoints").symlink_to(outside / "checkpoints")
    (runs / "piped/campaign.toml").unlink()
    os.mkfifo(runs / "piped/campaign.toml")
    (runs / "link").symlink_to(outside)
    for home in (runs, outside):
        shutil.copytree(STORED / "replays", home / "replays")
    (runs / "replays/link.json").symlink_to(outside / "replays/bloodbowl-11.json")
    return runs


@pytest.fixture(scope="module")
def site(stack, runs):
    with serving(stack, runs, "--abandon-minutes", ABANDON_SECONDS / 60) as site:
        yield site


def asked(site, key):
    def settled():
        state = site.json(f"games/{key}", since=1)
        return state["status"] not in ("starting", "waiting") and state

    return wait_until(settled)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:9999", "Origin": "http://localhost:9999"}, 200),  # through a tunnel or Compose
        ({"Host": "rebound.example"}, 400),
        ({"Host": "127.0.0.1.example"}, 400),
        ({"Origin": "http://elsewhere.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_only_the_page_itself_is_answered(site, headers, status):
    assert site.request("/api/runs", headers=headers)[0] == status
    if status != 200:
        assert site.request("/api/games", "POST", {"game": "rps", "opponent": "random"}, headers)[0] == status


def test_an_open_address_needs_a_trusted_network_and_a_taken_port_is_named(site, tmp_path):
    assert "SCRIMMAGE_TRUSTED_NETWORK" in scrimmage("web", "--bind", "0.0.0.0", cwd=tmp_path, status=2)[1]
    assert (
        f"127.0.0.1:{site.port}: the port is taken" in scrimmage("web", "--port", site.port, cwd=tmp_path, status=1)[1]
    )


def test_a_folder_of_runs_that_is_not_there_yet_is_empty(tmp_path):
    library = Library(tmp_path / "runs")
    assert (Catalogue(library).listing()["runs"], library.replays(".")) == ([], [])


def test_no_broken_file_takes_the_list_down(tmp_path):
    for name in ("junk", "long", "huge"):
        shutil.copytree(STORED / "bloodbowl", tmp_path / name)
    next((tmp_path / "junk/checkpoints").iterdir()).write_text("junk")
    (tmp_path / "long/campaign.toml").write_text("steps = " + "9" * 5000)
    (metrics := tmp_path / "huge/metrics.csv").write_text(metrics.read_text().replace(",0,", ",1e308,"))
    catalogue = Catalogue(Library(tmp_path))
    assert catalogue.entry("junk")["damage"] == "junk has no checkpoint that opens"
    assert "not valid TOML" in catalogue.entry("long")["damage"]
    assert "Games won" in json.dumps(overview([catalogue.report("huge")]), allow_nan=False)


@settings(max_examples=60)
@given(
    st.sampled_from(["metrics.csv", "evaluations.csv", "campaign.toml"]), st.sampled_from([STORED, STORED_2]), st.data()
)
def test_a_file_cut_anywhere_is_called_damaged_or_shows_only_true_figures(tmp_path_factory, name, stored, data):
    run = shutil.copytree(stored / "bloodbowl", tmp_path_factory.mktemp("cut") / "run")
    whole = Catalogue(Library(run.parent)).entry("run")
    text = (run / name).read_bytes()
    (run / name).write_bytes(text[: data.draw(st.integers(0, len(text)))] + data.draw(st.sampled_from([b"", b"\n"])))
    catalogue = Catalogue(Library(run.parent))
    if damage := (entry := catalogue.entry("run")).get("damage"):
        assert damage.startswith(f"run/{name}")
        assert "Error(" not in damage
        return
    json.dumps([entry, overview([catalogue.report("run")])], allow_nan=False)
    assert entry["steps"] == whole["steps"]
    assert [last["win_rate"] for last in entry["evaluations"]] in ([], [whole["evaluations"][0]["win_rate"]])


def test_damaged_runs_are_listed_with_their_cause(site):
    listed = {run["name"]: run for run in site.json("runs")["runs"]}
    assert listed["sound"]["evaluations"][0]["wins"] == listed["group/nested"]["evaluations"][0]["wins"] == 40
    assert listed["torn"]["damage"].startswith("torn/metrics.csv, line 2, is damaged")
    assert listed["linked-metrics"]["damage"] == "linked-metrics/metrics.csv leads outside the folder of runs"
    assert listed["piped"]["damage"] == "piped/campaign.toml is not a plain file"
    assert "UTF-8" in listed["not-utf8-?"]["damage"]
    assert "a link out of the folder" in listed["link"]["damage"]
    assert len(listed) == 8
    (line,) = site.json("charts", run="sound")["training"][0]["lines"]
    assert (line["x"][0], line["y"][0]) == (12958, 0.375)


def test_a_clone_has_no_training_games_and_is_not_damaged(stack, tmp_path):
    stack.run("eval", "heuristic", "--against", "random", "--size", 1, "--games", 4, "--record", tmp_path / "games")
    stack.run("imitate", tmp_path / "games", "--out", tmp_path / "clone", "--epochs", 1, "--set", "evaluation.games=4")
    catalogue = Catalogue(Library(tmp_path))
    (listed,) = catalogue.listing()["runs"]
    assert (listed["name"], listed["cloned"], listed["warnings"]) == ("clone", True, [])
    assert [last["games"] for last in listed["evaluations"]] == [4]
    assert overview([catalogue.report("clone")])["training"] == []


def test_a_gymnasium_run_has_its_returns_and_its_own_pictures(site, stack, runs):
    options = ["--out", runs / "guess", "--steps", 3000, "--set", "evaluation.games=4"]
    trained = stack.json("train", "gymnasium:toys/Guess-v0", *options)
    (listed,) = (run for run in site.json("runs")["runs"] if run["name"] == "guess")
    assert (listed["game"], listed["opponent"]) == ("gymnasium:toys/Guess-v0", None)
    assert listed["evaluations"][0]["mean_return"] == trained["evaluation"]["mean_return"]
    (line,) = site.json("charts", run="guess")["training"][0]["lines"]
    steps, returns = line["x"], line["y"]
    assert 0 < steps[-1] <= trained["steps"]
    assert 1 < min(returns) <= max(returns) < 9
    replay = site.json("replays", run="guess")[0]
    assert site.json("replay", name=replay["name"])["score"] == replay["score"]
    status, image = site.request(f"/api/replay.gif?name={replay['name']}")
    assert (status, Image.open(io.BytesIO(image)).n_frames) == (200, 9)
    shutil.rmtree(runs / "guess")


def test_nothing_outside_the_runs_is_read(site, runs):
    for run in (f"../{SECRET}", str(runs.parent / SECRET), "link", f"sound/../../{SECRET}", "a\0b", "a" * 5000):
        site.json("run", name=run, status=404)
        site.json("replays", run=run, status=404)
        site.json("charts", run=run, status=404)
        site.json("games", {"game": "bloodbowl", "opponent": f"run:{run}"}, 404)
        for path in ("replay", "replay.gif", "insights"):
            site.json(path, name=f"{run}/replays/bloodbowl-11.json", status=404)
    site.json("replay", name="replays/link.json", status=404)
    assert "outside" in site.json("games", {"game": "bloodbowl", "opponent": "run:linked-checkpoints"}, 404)["error"]
    for player in (str(runs / "sound"), "grpc://127.0.0.1:1/actor"):
        assert "unknown player" in site.json("games", {"game": "bloodbowl", "opponent": player}, 400)["error"]
    for path in ("/../app.py", "/%2e%2e/app.py", "/..%2fapp.py"):
        assert site.request(path)[0] == 404

    replay = json.loads((STORED / "replays/bloodbowl-11.json").read_text())
    replay["players"] = [{"name": "a", "policy": f"./../{SECRET}"}, {"name": "b"}]
    (runs / "replays/pointing.json").write_text(json.dumps(replay))
    insights = site.json("insights", name="replays/pointing.json")
    assert not insights["opinions"]
    assert "leads outside the folder of runs" in insights["notes"][0]


def test_a_damaged_replay_says_why_and_leaves_the_list_up(site, runs):
    replay = json.loads((STORED / "replays/bloodbowl-11.json").read_text())
    (runs / "replays/cut.json").write_text(json.dumps(replay)[:100])
    (runs / "replays/altered.json").write_text(json.dumps(replay | {"seed": 1}))
    listed = {entry["name"]: entry for entry in site.json("replays")}
    assert listed["replays/cut.json"]["damage"].startswith("replays/cut.json is damaged")
    assert listed["replays/bloodbowl-11.json"]["score"] == replay["score"]
    assert "is not legal at move" in site.json("replay", name="replays/altered.json", status=400)["error"]


def test_no_replay_is_written_through_a_link(stack, tmp_path):
    for name in ("runs", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "runs/replays").symlink_to(tmp_path / "elsewhere")
    with serving(stack, tmp_path / "runs") as site:
        site.json("matches", {"game": "rps", "home": "random", "away": "random"}, status=404)
    assert not list((tmp_path / "elsewhere").iterdir())


def test_a_match_is_kept_with_what_its_learned_player_thinks(site):
    name = site.json("matches", {"game": "bloodbowl", "size": 1, "home": "random", "away": "run:sound"})["replay"]
    frames, insights = site.json("replay", name=name)["frames"], site.json("insights", name=name)
    assert frames[-1]["clock"] == "Full time"
    assert insights["notes"] == ["", ""]
    assert {frames[int(move)]["side"] for move in insights["opinions"]} == {1}
    toss = insights["opinions"]["1"]["options"]
    assert {option["label"] for option in toss} == {"Heads", "Tails"}
    assert sum(option["chance"] for option in toss) == pytest.approx(1, abs=0.001)
    assert sum(option["played"] for option in toss) == 1
    status, image = site.request(f"/api/replay.gif?name={name}")
    assert (status, Image.open(io.BytesIO(image)).format) == (200, "GIF")


def test_a_plug_ins_bot_plays_on_services_that_the_page_starts(tmp_path):
    with serving(Stack(tmp_path, []), tmp_path / "runs", "--plugin", ROOT / "examples/runner_bot.py") as site:
        name = site.json("matches", {"game": "bloodbowl", "size": 1, "home": "runner", "away": "runner"})["replay"]
        replay = site.json("replay", name=name)
    assert replay["setting"]["names"] == ["runner", "runner"]
    assert replay["frames"][-1]["lines"][-1]["text"].startswith("Full time")


def test_a_planners_choice_is_marked_for_the_whole_of_its_walk(site):
    name = site.json("matches", {"game": "bloodbowl", "size": 3, "home": "champion", "away": "heuristic"})["replay"]
    opinions = site.json("insights", name=name)["opinions"].values()
    marks = [sum(option["played"] for option in opinion["options"]) for opinion in opinions]
    assert max(marks) == 1
    assert sum(marks) > 0.6 * len(marks)  # the rest: an unlikely choice, or a walk that a roll cut short


def test_a_match_names_a_search_and_says_that_its_figures_are_the_policys(site, runs):
    shutil.copytree(STORED / "league", runs / "group/thinker")
    players = {"home": "search:5:run:group/thinker", "away": "random"}
    name = site.json("matches", {"game": "bloodbowl", "size": 1} | players)["replay"]
    assert site.json("replay", name=name)["setting"]["names"] == ["search:5:group/thinker", "random"]
    assert "The player searched" in site.json("insights", name=name)["notes"][0]
    shutil.rmtree(runs / "group")


@pytest.mark.parametrize(("size", "side", "opponent"), [(3, 1, "random"), (11, 0, "random"), (3, 0, "run:paths")])
def test_any_offered_choice_leads_on_to_the_end(site, runs, size, side, opponent):
    if opponent == "run:paths":  # a game is played with pathfinding if the opponent learned with it
        (newest,) = checkpoints_of(shutil.copytree(STORED / "bloodbowl", runs / "paths"))
        saved = Checkpoint.read(newest)
        campaign = saved.campaign.model_copy(update={"pathfinding": True})
        newest.write_bytes(dataclasses.replace(saved, campaign=campaign).encode())
    key = site.json("games", {"game": "bloodbowl", "size": size, "opponent": opponent, "side": side})["key"]
    choose, since, interrupted = random.Random(size).choice, 1, False
    while (state := site.json(f"games/{key}", since=since))["status"] != "over":
        assert not state["failure"]
        since = state["move"] + 1
        if state["prompt"] and since > 60 and not interrupted:
            interrupted = site.json(f"games/{key}/leave", method="POST") == {}
            site.json(f"games/{key}/resume", method="POST")
        elif prompt := state["prompt"]:
            choice = choose(prompt["squares"] + prompt["buttons"])
            if "modes" in choice:
                view = site.json(f"games/{key}/preview", move=state["move"], action=choose(choice["modes"])["action"])
                choice = choose(view["squares"] or prompt["buttons"])
            site.json(f"games/{key}/orders", {"move": state["move"], "plan": choice["plan"]})
    live, replayed = site.json(f"games/{key}"), site.json("replay", name=state["replay"])
    assert replayed["setting"]["names"][side] == "You"
    assert replayed["frames"] == live["frames"]
    assert interrupted
    assert not list(runs.glob(f"replays/game-{key}*"))


def test_a_wrong_or_stale_order_changes_nothing(site):
    key = site.json("games", {"game": "bloodbowl", "size": 1, "opponent": "random", "side": 1})["key"]
    move = asked(site, key)["move"]
    assert site.json(f"games/{key}/orders", {"move": move, "plan": [10]}, 400)["error"] == "action 10 is not legal now"
    site.json(f"games/{key}/orders", {"move": move - 1, "plan": [1]}, 409)
    assert site.json(f"games/{key}/orders", {"move": move, "plan": []}, 400)["error"].startswith("plan: ")
    site.json(f"games/{key}/orders", {"move": move, "plan": [1] * 10_000}, 413)
    assert asked(site, key)["prompt"]["title"] == "Call the coin toss"
    site.json(f"games/{key}", method="DELETE")
    site.json(f"games/{key}", status=404)


def test_a_trial_that_is_ended_from_outside_says_so(site, stack):
    key = site.json("games", {"game": "rps", "opponent": "random"})["key"]
    asked(site, key)
    with grpc.insecure_channel(f"127.0.0.1:{stack['orchestrator'].port}", [("grpc.enable_http_proxy", 0)]) as channel:
        trials = TrialLifecycleSPStub(channel)
        running = [trial for trial in trials.GetTrialInfo(pb.TrialInfoRequest()).trial if trial.state == pb.RUNNING]
        (name,) = (trial.trial_id for trial in running if trial.trial_id.startswith("scrimmage-web-"))
        trials.TerminateTrial(pb.TerminateTrialRequest(hard_termination=True), metadata=[("trial-id", name)])
    assert wait_until(lambda: site.json(f"games/{key}")["failure"]).startswith("the trial ended early: ")
    site.json(f"games/{key}/orders", {"move": 0, "plan": [0]}, 409)


def test_games_are_limited_and_abandoned_ones_are_put_aside_without_their_trials(site, stack):
    def playing():
        return stack["environment"].metric("scrimmage_sessions_active")

    for game in site.json("games"):
        site.json(f"games/{game['key']}", method="DELETE")
    wait_until(lambda: not playing())
    keys = [site.json("games", {"game": "rps", "opponent": "random"})["key"] for _ in range(8)]
    assert "limit" in site.json("games", {"game": "rps", "opponent": "random"}, 429)["error"]
    wait_until(lambda: playing() == 8)
    wait_until(lambda: site.json(f"games/{keys[0]}") and playing() == 1, 10 * ABANDON_SECONDS)
    statuses = {game["key"]: game["status"] for game in site.json("games")}
    assert statuses == dict.fromkeys(keys, "aside") | {keys[0]: "asking"}
    site.json(f"games/{keys[1]}/orders", {"move": 0, "plan": [0]}, 409)
    site.json(f"games/{keys[1]}/resume", method="POST")
    assert asked(site, keys[1])["status"] == "asking"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"actions": [9999]}, "the saved game is damaged: action 9999 is not legal at move"),
        ({"rules": 2}, "version 2 of the rules"),
        ({"seed": "one"}, "game-edited.unfinished is damaged"),
        ({"side": 2}, "side cannot be 2"),
        ({"opponent": "grpc://127.0.0.1:1/actor"}, "unknown player"),
        ({"options": {"game": "pettingzoo:toy_environments:toys/nim-v0"}}, "cannot name a module"),
        ({"options": {"game": "gymnasium:CartPole-v1"}}, "nobody to play against"),
        ({"options": {"game": "pettingzoo:toys/nim-v0"}, "actions": [7]}, "action [7] is not legal at move 1"),
    ],
)
def test_an_unfinished_game_that_cannot_go_on_says_why_and_is_kept(site, runs, change, cause):
    text = json.dumps(
        {"options": {"game": "bloodbowl", "size": 1}, "opponent": "random", "side": 0, "seed": 1} | change
    )
    (file := runs / "replays/game-edited.unfinished").write_text(text)
    assert cause in site.json("games/edited/resume", method="POST", status=400)["error"]
    assert "edited" in [game["key"] for game in site.json("games")]
    assert file.read_text() == text
    site.json("games/edited", method="DELETE")
    assert not file.exists()


@pytest.mark.parametrize(("game", "side"), [("toys/nim-v0", 0), ("toys/nim-v0", 1), ("toys/crowd-v0", 2)])
def test_a_pettingzoo_game_is_continued_and_its_replay_plays_again(site, game, side):
    key = site.json("games", {"game": f"pettingzoo:{game}", "opponent": "random", "side": side})["key"]
    while (state := asked(site, key))["status"] != "over":
        assert not state["failure"]
        site.json(f"games/{key}/leave", method="POST")
        site.json(f"games/{key}/resume", method="POST")
        assert asked(site, key) == state
        site.json(f"games/{key}/orders", {"move": state["move"], "plan": [99]}, 400)
        site.json(f"games/{key}/orders", {"move": state["move"], "plan": state["prompt"]["buttons"][-1]["plan"]})
    replayed = site.json("replay", name=state["replay"])
    assert replayed["score"] == state["frames"][-1]["score"]
    assert replayed["setting"]["names"][state["side"]] == "You"
    assert game != "toys/crowd-v0" or replayed["score"][1] == 4  # its last action earns 1 in each of four steps
    assert site.request(f"/api/replay.gif?name={state['replay']}")[0] == 200  # which checks the actions and the score
