"""What users are told when a plug-in is missing, has changed or fails."""

import json
import runpy

import pytest
from support import ROOT, scrimmage

from scrimmage import plugins
from scrimmage.checkpoint import Checkpoint
from scrimmage.client.runs import campaigns
from scrimmage.errors import InputError

FAULTY = (ROOT / "tests/plugins/faulty.py").read_text().splitlines()
TERM = """
@scrimmage.register.reward("mine")
def mine(before, after, side):
    return {}
"""


def place(text):
    return f"(faulty.py, line {next(number for number, line in enumerate(FAULTY, 1) if text in line)}"


@pytest.mark.parametrize(
    ("bot", "problem", "line"),
    [
        ("raises", "failed: KeyError: 'plan'", '{}["plan"]'),
        ("cheats", "chose 9999, which is not legal at a ", '"cheats"'),
        ("silent", "returned None; an action is an integer", '"silent"'),
    ],
)
def test_a_bot_s_fault_is_told_with_its_line(plugged, bot, problem, line):
    _, errors = plugged.run("eval", bot, "--size", 1, "--games", 4, status=2)
    assert f"the bot {bot!r} {problem}" in errors
    assert place(line) in errors


@pytest.mark.parametrize(
    ("change", "problem", "line"),
    [
        ("rewards.nan=1", "the reward 'nan' returned nan", '"nan")\n'.strip()),
        ("learner.network=wide", "the network 'wide' gave outputs of the shape", '"wide"'),
        ("learner.network=infinite", "gave outputs that are NaN or infinite", '"infinite"'),
        ("learner.network=mismatched", "the network 'mismatched' failed: RuntimeError", "self.weight @"),
    ],
)
def test_a_fault_in_training_is_told_with_its_line(plugged, change, problem, line):
    _, errors = plugged.run("train", "botbowl-1", "--set", change, status=2)
    assert problem in errors
    assert place(line) in errors


@pytest.mark.parametrize(
    ("bot", "rules"),
    [
        ("first", ["--game", "pettingzoo:classic/connect_four-v3"]),
        ("paper", ["--game", "rps"]),
        ("peeks", ["--size", 3]),
    ],
)
def test_a_bot_plays_any_game(plugged, bot, rules):
    played = plugged.json("eval", bot, *rules, "--games", 10)
    assert played["games"] == 10
    assert played["wins"] >= {"first": 5, "paper": 1, "peeks": 9}[bot]


def test_a_shared_service_that_lacks_a_name_says_how_to_load_it(stack, plugin):
    bot = plugin('scrimmage.register.bot("mine")(lambda game: game.legal()[0])\n' + TERM.format(0))
    _, errors = stack.run("eval", "mine", "--size", 1, "--plugin", bot, status=2)
    assert "start heuristic_agent with --plugin FILE.py or SCRIMMAGE_PLUGINS" in errors
    _, errors = stack.run("train", "botbowl-1", "--set", "rewards.mine=1", "--plugin", bot, status=2)
    assert "no reward 'mine'" in errors
    assert "--plugin FILE.py or SCRIMMAGE_PLUGINS" in errors


@pytest.mark.slow
def test_a_shared_service_with_other_code_under_the_name_is_refused(plugged, plugin):
    other = plugin('scrimmage.register.bot("runner")(lambda game: game.legal()[0])')
    _, errors = plugged.run("eval", "runner", "--size", 1, "--plugin", other, status=2)
    assert "has the bot runner of runner_bot.py sha256:" in errors


def test_a_run_says_which_plug_in_is_missing_or_has_changed_and_runs_none(stack, plugin, tmp_path):
    mine = plugin(f"open({str(tmp_path / 'ran')!r}, 'w')" + TERM.format(0))
    short = ["--steps", 500, "--set", "evaluation.games=0", "--set", "games_per_trial=8"]
    scrimmage("train", "botbowl-1", "--set", "rewards.mine=1", *short, "--out", "r", "--plugin", mine, cwd=tmp_path)
    (tmp_path / "ran").unlink()
    recorded = campaigns.of_run(tmp_path / "r").plugins
    assert Checkpoint.read(next((tmp_path / "r/checkpoints").iterdir())).campaign.plugins == recorded
    _, errors = stack.run("eval", tmp_path / "r", "--games", 2)
    assert f"its reward mine is not loaded: it was {recorded['reward mine']}" in errors
    assert not (tmp_path / "ran").exists()

    mine.write_bytes(b"\xef\xbb\xbf" + mine.read_bytes().replace(b"\n", b"\r\n"))
    assert "its reward" not in stack.run("eval", tmp_path / "r", "--games", 2, "--plugin", mine)[1]
    plugin(TERM.format(1))
    env = {"SCRIMMAGE_PLUGINS": str(mine)}
    out, errors = scrimmage("train", "--resume", "r", "--steps", 1000, "--json", cwd=tmp_path, env=env)
    assert "its reward mine has changed" in errors
    assert json.loads(out)["steps"] >= 1000
    resumed = campaigns.of_run(tmp_path / "r")
    assert (resumed.rewards.mine, resumed.plugins.keys()) == (1, recorded.keys())
    assert resumed.plugins != recorded


def test_an_entry_point_is_a_plug_in(plugin, tmp_path):
    plugin(TERM.format(0), "installed.py")
    (info := tmp_path / "installed-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: installed\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[scrimmage.plugins]\nmine = installed\n")
    out, _ = scrimmage("plugins", cwd=tmp_path, env={"PYTHONPATH": str(tmp_path)})
    assert out.split()[:3] == ["reward", "mine", "installed.py"]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def broken(:", r"SyntaxError: .*\(mine.py, line 2\)"),
        ("import nothing_of_that_name", r"ModuleNotFoundError: .*\(mine.py, line 2: import nothing"),
        ("raise SystemExit(3)", r"SystemExit: 3 \(mine.py, line 2"),
        ('scrimmage.register.bot("random")(print)', r"has the name of a built-in one \(mine.py, line 2\)"),
        ('scrimmage.register.reward("touchdown")(print)', "has the name of a built-in one"),
        ('scrimmage.register.bot("../x")(print)', "needs a name of small letters"),
        ("scrimmage.register.bot(print)", "a bot needs a name"),
        ('scrimmage.train("rps")', '__name__ == "__main__"'),
    ],
)
def test_a_file_that_cannot_be_loaded_is_explained(plugin, code, message):
    with pytest.raises(InputError, match=message):
        plugins.use(plugin(code))


def test_two_files_cannot_share_a_name(plugin):
    plugins.use(plugin(TERM.format(0)))
    with pytest.raises(InputError, match=r"has the name of one in .*mine.py \(other.py, line 2\)"):
        plugins.use(plugin(TERM.format(0), "other.py"))


def test_a_later_call_s_file_replaces_the_one_that_it_clashes_with(plugin):
    first, second = plugin(TERM.format(1)), plugin(TERM.format(2), "other.py")
    for file, worth in ((first, 1), (second, 2), (first, 1)):
        plugins.renew(file)
        assert plugins.find("reward", "mine").function(None, None, 0) == worth
        assert plugins.variables() == {"SCRIMMAGE_PLUGINS": str(file)}


def test_an_edited_file_is_loaded_anew_and_never_passed_on_unseen(plugin):
    runpy.run_path(str(plugin(TERM.format(1))))
    plugin(TERM.format(2))
    with pytest.raises(InputError, match="has been edited since"):
        plugins.variables()
    plugins.renew()
    assert plugins.find("reward", "mine").function(None, None, 0) == 2


def test_a_plug_in_may_be_part_of_a_package(plugin, tmp_path):
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab/__init__.py").write_text("from .terms import mine\n")
    (tmp_path / "lab/sizes.py").write_text("SIZE = 1\n")
    plugin("from .sizes import SIZE" + TERM.format("SIZE"), "lab/terms.py")
    assert scrimmage("plugins", "--plugin", "lab/terms.py", cwd=tmp_path)[0].startswith("reward mine")


def test_a_run_folder_s_own_variables_name_no_code(plugin, tmp_path):
    plugin(TERM.format(0))
    (tmp_path / ".env").write_text("SCRIMMAGE_PLUGINS=mine.py\n")
    assert "reward mine" in scrimmage("plugins", cwd=tmp_path)[0]
    (tmp_path / "checkpoints").mkdir()
    (tmp_path / "campaign.toml").touch()
    assert not scrimmage("plugins", cwd=tmp_path)[0]


def test_an_id_that_is_registered_anew_is_the_one_played(plugin, tmp_path):
    mine = plugin("""
        import gymnasium
        gymnasium.register("CartPole-v1", gymnasium.spec("CartPole-v1").entry_point, max_episode_steps=3)
    """)
    arguments = ["--game", "gymnasium:CartPole-v1", "--games", 4, "--plugin", mine, "--json"]
    assert json.loads(scrimmage("eval", "random", *arguments, cwd=tmp_path)[0])["mean_return"] == 3
