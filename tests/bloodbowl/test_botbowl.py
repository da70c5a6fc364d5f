"""The bridge, the second engine and the agent, against real botbowl games."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest
from bloodbowl.playing import dealt, legal_of, mixed, unfinished
from bloodbowl.scenes import ONLY

from scrimmage import champion
from scrimmage.a2c_agent import botbowl_agent
from scrimmage.bloodbowl import positions, recordings
from scrimmage.bloodbowl.botbowl_bridge import import_botbowl, to_actions, to_position
from scrimmage.bloodbowl.campaign import BloodBowlCampaign, Rewards
from scrimmage.bloodbowl.interop.engine import BotbowlEngine
from scrimmage.bloodbowl.observation import observe
from scrimmage.bloodbowl.state import BOARDS, NOBODY, Declared, Position, Prompt
from scrimmage.bloodbowl.table import IllegalActionError, Table
from scrimmage.checkpoint import Checkpoint, Counters
from scrimmage.errors import InputError
from scrimmage.games.registry import kind_of
from scrimmage.settings.learners import ActorCritic


class NotedDice:
    """Stands in for a botbowl game's generator, and notes its draws as the native engine would script them."""

    def __init__(self, rng):
        self.rng, self.values = rng, []

    def randint(self, low, high):
        self.values.append(int(self.rng.integers(low, high)))
        return self.values[-1]

    def rand(self, count):
        return [self.randint(0, 2)]

    def choice(self, options):
        return options[self.randint(0, len(options))]


def meaningful(game):
    """A position's fields, less those that the native engine leaves stale when they do not apply."""
    stale = {"players"}
    if game["prompt"] != Prompt.REROLL:
        stale |= {"rolling"}
    if game["prompt"] not in (Prompt.BLOCK_REROLL, Prompt.BLOCK_DIE):
        stale |= {"block_dice", "faces"}
    if game["declared"] == Declared.NONE:
        stale |= {"just_declared", "has_blocked", "has_dodge_rerolled"}
    return {name: game[name].tolist() for name in Position.dtype.names if name not in stale}


def compare_engines(botbowl, size, seed, pathfinding):
    engine, rng = BotbowlEngine(size, 1, raw_mask=True, pathfinding=pathfinding), np.random.default_rng(seed)
    real, native = (
        Table(engine, Rewards(), ask_forced=True),
        dealt(size, 1, seed, raw_mask=True, pathfinding=pathfinding),
    )
    real.deal(ONLY, seed, ONLY)
    env = botbowl.BotBowlEnv(botbowl.EnvConf(size=size, pathfinding=pathfinding), away_agent="human")
    env.game = engine.matches[0]
    dice = env.game.rng = NotedDice(rng)
    for slots in unfinished(real):
        for ours, theirs in zip(observe(real.games), env.get_state(), strict=True):
            assert np.allclose(ours[0], theirs, atol=1e-6)
        assert meaningful(real.games[0]) == meaningful(native.games[0])
        assert legal_of(positions.unpack(positions.pack(real.games, slots))[0]) == legal_of(native.games[0])
        actions, dice.values = mixed(real.games, slots, rng, purpose=0.6), []
        real.play(slots, actions)
        recordings.script_dice(native.games, dice.values)
        native.play(slots, actions)
        assert recordings.describe(real.games) == recordings.describe(native.games) | {"draws": []}
    assert env.game.state.game_over
    assert (real.totals == native.totals).all()


@pytest.mark.parametrize("size", BOARDS)
def test_converted_positions_match_botbowls_observations_and_the_native_engine(botbowl, size):
    for seed in range(2):
        compare_engines(botbowl, size, seed, pathfinding=False)


@pytest.mark.parametrize("size", BOARDS)
def test_the_engines_agree_with_pathfinding(botbowl, size):
    pytest.importorskip("botbowl.core.pathfinding.cython_pathfinding")
    compare_engines(botbowl, size, size, pathfinding=True)


def test_the_engine_is_seeded_by_the_seed_and_the_games_number(botbowl):
    def course(seed, number):
        table, rng = dealt(1, 1, 0, engine=BotbowlEngine), np.random.default_rng(0)
        table.deal(ONLY, seed, np.array([number]))
        for slots in unfinished(table):
            table.play(slots, mixed(table.games, slots, rng))
        return positions.pack(table.games, ONLY).tobytes()

    assert course(1, 2) == course(1, 2)
    assert len({course(1, 2), course(1, 3), course(2, 2)}) == 3


def test_one_illegal_action_stops_the_whole_batch(botbowl):
    table = dealt(1, 2, 0, engine=BotbowlEngine)
    with pytest.raises(IllegalActionError, match="game 1"):
        table.play(np.arange(2), np.array([0, 5]))
    assert not table.games["decisions"].any()


def test_the_engine_plays_on_after_the_riot_that_crashes_botbowl(botbowl):
    engine = BotbowlEngine(1, 1, raw_mask=False)
    engine.start(ONLY, 0, ONLY)
    while engine.games["prompt"][0] != Prompt.PLACE_BALL:
        engine.play(ONLY, np.array(legal_of(engine.games[0])[:1]))
    game, dice = engine.matches[0], iter([1, 1, 1, 2, 4])  # the kick, a Riot, and its die
    game.get_receiving_team().state.turn = 1
    game.rng = NotedDice(None)
    game.rng.randint = lambda low, high: next(dice, 2)
    engine.play(ONLY, np.array(legal_of(engine.games[0])[:1]))
    assert "TURN_ADDED" in [report.outcome_type.name for report in game.state.reports]
    assert engine.games["side"][0] != NOBODY


def new_game(botbowl, size, agents, pathfinding=False, races=("human", "human")):
    config = botbowl.load_config(f"gym-{size}")
    config.pathfinding_enabled, config.competition_mode = pathfinding, True
    rules = botbowl.load_rule_set(config.ruleset)
    teams = [botbowl.load_team_by_filename(race, rules, board_size=size) for race in races]
    return botbowl.Game("test", *teams, *agents, config, ruleset=rules, seed=size)


@pytest.mark.parametrize(("size", "pathfinding"), [(1, False), (1, True), (3, True), (5, False), (11, False)])
@pytest.mark.parametrize("side", [0, 1])
def test_the_agent_beats_random_bot_without_an_illegal_action(botbowl, size, pathfinding, side):
    agents = [botbowl.RandomBot("random", seed=0)]
    agents.insert(side, botbowl_agent("heuristic"))
    game = new_game(botbowl, size, agents, pathfinding)
    game.init()  # plays to the end, and raises at an illegal action
    assert game.state.game_over
    assert game.get_winner() is agents[side]


def test_the_agent_plays_from_copies_of_the_game(botbowl):
    class Remote(botbowl.Agent):
        """Like a competition's proxy for an agent in another process."""

        def __init__(self):
            super().__init__("remote")
            self.agent = botbowl_agent("random")

        def new_game(self, game, team):
            pass

        def act(self, game):
            constants = (game.ruleset, game.config, game.arena, *game.state.reports)  # slow to copy
            with game.hide_agents_and_rng():
                copied = copy.deepcopy(game, {id(constant): constant for constant in constants})
            assert to_position(copied, 0).tobytes() == to_position(game, 0).tobytes()
            return copy.deepcopy(self.agent.act(copied))

        def end_game(self, game):
            pass

    game = new_game(botbowl, 1, [Remote(), botbowl_agent("heuristic")])
    game.init()
    assert game.state.game_over


def test_a_checkpoint_plays_and_a_network_for_another_size_is_refused(botbowl, tmp_path):
    from scrimmage.a2c_agent import networks, policy

    campaign, path = BloodBowlCampaign(size=1, learner=ActorCritic(network="cnn")), tmp_path / "policy.safetensors"
    network = networks.build(campaign, kind_of(campaign).encoder(campaign).inputs)
    path.write_bytes(Checkpoint(campaign, Counters(), policy.weights(network)).encode())
    game = new_game(botbowl, 1, [botbowl_agent(path), botbowl_agent(str(path))], pathfinding=True)
    game.init()
    assert game.state.game_over
    with pytest.raises(InputError, match="for size 1, not 3"):
        new_game(botbowl, 3, [botbowl_agent(path), botbowl.RandomBot("random")]).init()


def test_the_agent_stops_a_player_whom_the_pathfinder_will_not_move(botbowl):
    game, agent = new_game(botbowl, 3, [botbowl.Agent(n, human=True) for n in "ab"], True), botbowl_agent("heuristic")
    game.init()
    while to_position(game, 0)["prompt"][0] != Prompt.ACTION:
        game.step(agent.act(game))
    end_zone = game.get_square(game.get_opp_endzone_x(game.active_team), 1)  # play can go on there after a Riot
    game.move(game.state.active_player, end_zone)
    game.get_ball().move_to(end_zone)
    game.get_ball().is_carried = True
    game.set_available_actions()
    assert botbowl.ActionType.MOVE not in [choice.action_type for choice in game.state.available_actions]
    for seed in range(8):
        assert botbowl_agent("random", seed=seed).act(game).action_type == botbowl.ActionType.END_PLAYER_TURN


def test_the_agent_refuses_other_rosters(botbowl):
    game = new_game(botbowl, 11, [botbowl_agent("random"), botbowl.RandomBot("random")], races=("human", "orc"))
    with pytest.raises(InputError, match=r"\(Orc\).*'human' team"):
        game.init()


def test_the_agent_names_a_missing_run(botbowl, tmp_path):
    with pytest.raises(InputError, match="nowhere"):
        botbowl_agent(tmp_path / "nowhere")
    with pytest.raises(InputError, match="~no-such-user"):
        botbowl_agent("~no-such-user/run")


def test_the_champion_follows_the_size_of_each_game(botbowl, monkeypatch):
    agent, asked, path = botbowl_agent("champion"), [], champion.path
    monkeypatch.setattr(champion, "path", lambda game, size: asked.append(size) or path(game, size))
    for size in (1, 3, 1):
        game = new_game(botbowl, size, [agent, botbowl.RandomBot("random", seed=0)])
        agent.new_game(game, game.state.home_team)
    assert asked == [1, 3, 1]
    game.init()
    assert game.get_winner() is agent


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))])
def test_a_copy_of_a_game_with_its_agents_plays_on_like_the_original(botbowl, duplicate):
    def course(game, calls):
        for _ in range(calls):
            game.step(game.actor.act(game))
            yield positions.pack(to_position(game, 0), ONLY).tobytes()

    game = new_game(botbowl, 3, [botbowl_agent(name) for name in ("champion", "search:20:champion")], pathfinding=True)
    game.home_agent.human = game.away_agent.human = True  # so that a step returns
    game.init()
    for calls in (5, 13, 17):  # in a set-up, and in the middle of plans
        list(course(game, calls))
        assert list(course(duplicate(game), 10)) == list(course(game, 10))


@pytest.mark.parametrize("size", BOARDS)
def test_the_agent_sets_up_as_botbowls_formations_do_even_if_another_began(botbowl, size):
    game = new_game(botbowl, size, [botbowl.Agent(name, human=True) for name in "ab"])
    game.init()
    while to_position(game, 0)["prompt"][0] != Prompt.SETUP:
        game.step(botbowl.Action(game.state.available_actions[0].action_type))
    for index in legal_of(to_position(game, 0)[0]):
        ours, theirs = copy.deepcopy(game), copy.deepcopy(game)
        for action in to_actions(theirs, index):
            theirs.step(action)
        ours.step(to_actions(ours, index)[0])
        agent, team = botbowl_agent(lambda *_, index=index: np.array([index])), ours.active_team
        while ours.active_team is team:
            ours.step(agent.act(ours))
        squares = [
            sorted((p.position.x, p.position.y, p.role.name) for p in g.get_players_on_pitch()) for g in (ours, theirs)
        ]
        assert squares[0] == squares[1]


def test_importing_botbowl_prints_nothing(botbowl):
    code = "from scrimmage.bloodbowl.botbowl_bridge import import_botbowl; import_botbowl()"
    result = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, check=True)
    assert result.stdout + result.stderr == b""


def test_without_botbowl_there_is_one_clear_message(monkeypatch):
    monkeypatch.setitem(sys.modules, "botbowl.ai.env", None)
    import_botbowl.cache_clear()
    for needs_it in (lambda: BotbowlEngine(1, 1, raw_mask=False), lambda: botbowl_agent("random")):
        with pytest.raises(InputError, match="botbowl cannot be imported"):
            needs_it()
