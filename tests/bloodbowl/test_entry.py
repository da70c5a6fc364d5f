"""`scrimmage entry`, over its socket. It runs without botbowl; the tests in which botbowl is the organiser need it.

requests.xz is what botbowl 1.1.0, with its compiled pathfinder, sent in games of size 3 between two `heuristic` agents:
a NEW_GAME, the first ACT of each procedure that asks, and an END_GAME. The rule set and old reports were left out.
"""

import contextlib
import io
import lzma
import os
import pickle
import socket
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import psutil
import pytest
from support import finish, launch, scrimmage

from scrimmage.a2c_agent import botbowl_agent
from scrimmage.bloodbowl.botbowl_bridge import Order, is_offered, to_record
from scrimmage.bloodbowl.interop import entry, pickles
from scrimmage.errors import InputError


def recorded():
    stream = io.BytesIO(lzma.decompress(Path(__file__).with_name("requests.xz").read_bytes()))
    return [stream.read(int(header)) for header in iter(lambda: stream.read(10), b"")]


NEW_GAME, *ACTS, END_GAME = recorded()


class Served:
    def __init__(self, folder, *arguments):
        self.process = launch("entry", *arguments, "--port", 0, cwd=folder, env={"PYTHONPATH": ""})
        self.port = int(self.process.stdout.readline().split()[-1])

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=120)

    def send(self, data):
        with self.connect() as connection:
            connection.sendall(data)
            connection.shutdown(socket.SHUT_WR)
            return connection.makefile("rb").read()

    def ask(self, message):
        """The response, read by Python's own unpickler."""

        class Unpickler(pickle.Unpickler):
            def find_class(self, module, name):
                return pickles.MEMBERS[name].get if name in pickles.MEMBERS else types.SimpleNamespace

        answer = self.send(framed(message))
        assert int(answer[:10]) == len(answer) - 10
        return Unpickler(io.BytesIO(answer[10:])).load()


def framed(message):
    return b"%-10d" % len(message) + message


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    served = Served(tmp_path_factory.mktemp("entry"), "heuristic", "--token", "seven")
    assert "ready" in served.process.stderr.readline()
    yield served
    with served.connect():  # one that is open must not spoil the end
        served.send(framed(b"?"))
        served.process.terminate()
        finish(served.process)


@pytest.mark.parametrize("player", [pytest.param("champion", marks=pytest.mark.slow), "search:20:champion"])
def test_the_champion_takes_a_request_while_it_loads_and_answers_with_offered_actions(tmp_path, player):
    served = Served(tmp_path, player)
    try:
        assert served.ask(NEW_GAME).object is None
        for message in ACTS:
            request, response = pickles.read(message), served.ask(message)
            assert (response.token, response.request_id) == ("32", request.request_id)
            action = response.object
            assert is_offered(
                request.game, Order(action.action_type, action.position and (action.position.x, action.position.y))
            )
            assert action.player is None or action.player.player_id in request.game.state.player_by_id
        assert served.ask(END_GAME).object is None
        listening = [s.laddr.ip for s in psutil.Process(served.process.pid).net_connections() if s.status == "LISTEN"]
        assert listening == ["127.0.0.1"]
    finally:
        served.process.terminate()
    finish(served.process)


def test_the_port_is_opened_before_any_heavy_library_is_loaded():
    code = """if True:
        import socket, sys
        from scrimmage.client.cli.main import scrimmage
        heavy = {'numba', 'torch', 'grpc', 'pydantic', 'rich'}
        socket.create_server = lambda *_, **__: sys.exit(print(heavy & sys.modules.keys()))
        scrimmage(['entry', 'champion'])"""
    assert subprocess.check_output([sys.executable, "-P", "-c", code], text=True) == "set()\n"


class Mkdir:
    def __reduce__(self):
        return os.mkdir, ("made",)


def word(text):
    return pickle.SHORT_BINUNICODE + bytes([len(text)]) + text.encode()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (framed(pickle.dumps(Mkdir())), "names 'posix:mkdir'"),
        (
            framed(word("botbowl.core.model") + word("os.system") + b"\x93."),
            "none of botbowl's or NumPy's data classes",
        ),
        (framed(word("numpy") + word("load") + b"\x93."), "names 'numpy:load'"),
        (framed(b"Nr\xff\xff\xff\xff."), "opcode LONG_BINPUT"),
        (framed(b"}N" + b"\x85" * 200_000 + b"Ns."), "not a Request"),
        (framed(ACTS[0][:5000]), "damaged pickle"),
        (framed(ACTS[0].replace(b"dugouts", b"dugoutz")), "no attribute 'dugouts'"),
        (framed(ACTS[0].replace(b"Thrower", b"Minotau")), "'human' team"),
        (framed(ACTS[0])[:5000], "ended in the middle"),
        (b"9999999999", "the limit is"),
        (b"GET / HTTP", "not with its length"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_logged_and_the_entry_plays_on(served, data, cause):
    served.ask(END_GAME)
    assert served.send(data) == b""
    assert cause in served.process.stderr.readline()
    assert not (Path(psutil.Process(served.process.pid).cwd()) / "made").exists()
    assert served.ask(ACTS[0]).token == "seven"


def test_idle_connections_hold_no_one_up_and_are_dropped(served):
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(served.connect()) for _ in range(entry.MAX_CONNECTIONS)]
        assert served.ask(NEW_GAME).object is None
        assert idle[0].recv(1) == b""  # to make room
        idle[-1].setblocking(False)
        with pytest.raises(BlockingIOError):
            idle[-1].recv(1)
        idle[-1].settimeout(60)
        assert idle[-1].recv(1) == b""
    for _ in idle[1:]:
        assert "took over 10 s" in served.process.stderr.readline()


def test_a_position_that_is_off_the_board_never_reaches_compiled_code():
    game = pickles.read(ACTS[-1]).game
    next(player for player in game.state.home_team.players if player.position).position.y = 900
    with pytest.raises(InputError, match="impossible"):
        entry.Competitor("heuristic", 0).act(game)


@pytest.mark.parametrize("protocol", [4, 5])
def test_plain_values_and_numpy_integers_are_read(protocol):
    shared = [1.5, -(2**70), "é" * 300, b"x", None, True]
    value = {
        "a": (shared, shared),
        "b": [np.int64(-3), np.uint8(200), {7}, (1, 2, 3, 4)],
        5: "dropped",
        "c": np.ones(2),
    }
    read = pickles.read(pickle.dumps(value, protocol))
    assert isinstance(read.pop("c"), pickles.StandIn)
    assert read == {"a": [shared, shared], "b": [-3, 200, [7], [1, 2, 3, 4]]}
    assert read["a"][0] is read["a"][1]


def test_an_enum_s_member_is_read_by_value_or_by_name():
    kind = word("botbowl.core.table") + word("WeatherType") + pickle.STACK_GLOBAL
    getter = word("builtins") + word("getattr") + pickle.STACK_GLOBAL
    assert pickles.read(kind + b"K\x05\x85R.").name == "BLIZZARD"
    assert pickles.read(getter + kind + word("BLIZZARD") + b"\x86R.").name == "BLIZZARD"


def test_a_wrong_player_or_a_taken_port_gets_one_message(served, tmp_path):
    assert "unknown player 'nobody'" in scrimmage("entry", "nobody", "--port", 0, cwd=tmp_path, status=2)[1]
    assert "already in use" in scrimmage("entry", "random", "--port", served.port, cwd=tmp_path, status=1)[1]
    assert "takes an IP address" in scrimmage("entry", "random", "--bind", "", cwd=tmp_path, status=2)[1]


def test_the_enums_are_botbowls(botbowl):
    for name, members in pickles.MEMBERS.items():
        kind = getattr(sys.modules[pickles.PROTOCOL_MODULE], name)
        assert members == {kind[member].value: member for member in members.values()}


def test_botbowls_competition_plays_the_entry_which_sees_what_the_organiser_sees(botbowl, served, capsys):
    class Organiser(sys.modules[pickles.PROTOCOL_MODULE].PythonSocketClient):
        def act(self, game):
            with game.hide_agents_and_rng():
                assert to_record(pickles.read(pickle.dumps(game)), 0).tobytes() == to_record(game, 0).tobytes()
            return super().act(game)

    config = botbowl.load_config("gym-3")
    config.pathfinding_enabled, config.kick_off_table = True, False  # a Riot can crash botbowl
    rules = botbowl.load_rule_set(config.ruleset)
    teams = [botbowl.load_team_by_filename("human", rules, board_size=3) for _ in range(2)]
    agents = Organiser("entry", "127.0.0.1", served.port, "seven"), botbowl_agent("random")
    results = botbowl.Competition(*agents, *teams, config, rules, None, n=2).run()
    assert sum(results.tds["entry"]) > sum(results.tds["Scrimmage"])
    assert len(capsys.readouterr().out.splitlines()) == 3, "a greeting and two scores, and no illegal or forced action"
