"""A person's games, in headless Chromium."""

import json
import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect
from support import Stack, wait_until
from web_support import (
    PHONE,
    SMALL_PHONE,
    STORED_2,
    is_asked,
    scrolls_sideways,
    serving,
    start,
    visiting,
)

from scrimmage.bloodbowl import log
from scrimmage.bloodbowl.opponents import SCRIPTED
from scrimmage.bloodbowl.presentation.playback import ONLY, Playback, copied
from scrimmage.bloodbowl.rules import engine
from scrimmage.bloodbowl.state import HOME, Prompt, Turn
from scrimmage.checkpoint import checkpoints_of
from scrimmage.client.web import choices
from scrimmage.replays import Replay

TICTACTOE = "pettingzoo:classic/tictactoe-v3"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    runs = tmp_path_factory.mktemp("play")
    (runs / "replays").mkdir()
    for name, source in {"noughts": "tictactoe", "a/seed1": "bloodbowl", "b/seed1": "bloodbowl"}.items():
        shutil.copytree(STORED_2 / source, runs / name)
    (runs / "b/seed1/checkpoints/000000000070000.safetensors").write_bytes(
        checkpoints_of(runs / "b/seed1")[0].read_bytes()[:5000]
    )
    return runs


@pytest.fixture(scope="module")
def site(browser, stack, runs):
    with serving(stack, runs) as site:
        yield site


@pytest.fixture
def page(browser, site):
    with visiting(browser, site) as page:
        yield page


@pytest.fixture(autouse=True)
def _no_games_left(site):
    yield
    for game in site.json("games"):
        site.json(f"games/{game['key']}", method="DELETE")


def failing_dodge(games):
    """A player with a block on offer, and the square to which his dodge will fail."""
    for player in choices.prompt(games)["squares"]:
        if "Block" in [mode["label"] for mode in player["modes"]]:
            for square in choices.preview(games, player["modes"][0]["action"])["squares"]:
                trial = copied(games)
                for action in square["plan"][:2]:
                    engine.play(trial, ONLY, ONLY + action)
                if [entry.outcome for entry in log.read(trial[0]) if entry.incident == log.Incident.DODGE] == [False]:
                    return player, square
    return None


@pytest.fixture(scope="module")
def scrum():
    """A full-size game up to a turn of Blue's in which a dodge can fail, with that player and that square."""
    playback, actions = Playback(11, 3, 0), []
    list(playback.play_forced())
    while True:
        g = playback.game[0]
        is_free = (g["side"], g["prompt"], g["turn"]) == (HOME, Prompt.TURN, Turn.REGULAR) and not g["spent"].any()
        if is_free and (found := failing_dodge(playback.game)):
            saved = {"options": {"game": "bloodbowl", "size": 11}, "opponent": "random", "side": 0, "seed": 3}
            return saved | {"actions": actions}, *found
        actions.append(int(SCRIPTED["heuristic"](playback.game, ONLY, 0, ONLY.astype(np.uint64))[0]))
        playback.play(actions[-1])


def join(page, runs, scrum):
    """Gives the square of the player who can dodge."""
    (runs / "replays/game-scrum.unfinished").write_text(json.dumps(scrum[0]))
    page.goto("/#/game?key=scrum")
    assert is_asked(page)
    return page.get_by_role("button", name=scrum[1]["label"], exact=True)


def lines(page):
    return page.locator(".log li").all_inner_texts()


def focused(page):
    return page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.textContent")


def test_a_double_click_or_a_held_key_plays_one_round(page):
    start(page, game="rps", opponent="random")
    page.get_by_role("button", name="Rock").hover()
    for count in (1, 2):  # the second only once the next round is there to be clicked
        page.mouse.down(click_count=count)
        page.evaluate("() => { window.timer = setTimeout; window.setTimeout = (f, t) => t < 500 && timer(f, t) }")
        page.mouse.up(click_count=count)
        expect(page.locator(".prompt h2")).to_have_text("Round 2: choose your move")
    page.reload()
    page.get_by_role("button", name="Paper").focus()
    for _ in range(2):
        page.keyboard.down("Enter")
        expect(page.locator(".prompt h2")).to_have_text("Round 3: choose your move")
    page.keyboard.up("Enter")
    assert focused(page) == "Paper"
    assert [line.split()[2] for line in lines(page)] == ["rock", "paper"]


def test_a_double_click_ends_one_turn(page, runs, scrum):
    join(page, runs, scrum)
    before = lines(page).count("Blue ends its turn.")
    page.get_by_role("button", name="End turn").dblclick(delay=120)
    page.locator(".shield").wait_for(state="detached")
    assert is_asked(page)
    assert lines(page).count("Blue ends its turn.") == before + 1


def test_declarations_are_explained_and_an_opponent_can_be_clicked(page, runs, scrum):
    join(page, runs, scrum).click()
    prompt = page.locator(".prompt")
    expect(prompt).to_contain_text("Blitz, Pass, Hand off and Foul must be chosen before his first step")
    prompt.get_by_role("button", name="Pass").click()
    expect(prompt.locator(".warning")).to_contain_text("does not have the ball. His first step spends the team's pass")
    prompt.get_by_role("button", name="Move").click()
    expect(prompt.locator(".warning")).to_have_count(0)
    page.get_by_role("button", name="choose Blitz first").first.click()
    expect(prompt.locator(".remark")).to_contain_text("to hit him, choose Blitz first")
    before = len(lines(page))
    page.get_by_role("button", name=re.compile("^Block Red")).first.click()
    expect(page.locator(".log li").nth(before + 1)).to_contain_text(f"{scrum[1]['label'][7:]} blocks Red")
    primer = page.locator(".primer").text_content()
    assert all(words in primer for words in ("throw the ball", "hand it to", "kick him", "before the player's first"))


def test_the_keyboard_keeps_its_place_and_reaches_blitz_in_two_tabs(page, runs, scrum):
    player = join(page, runs, scrum)
    assert focused(page).startswith("Choose Blue")
    for key in ["ArrowLeft"] * 11 + ["ArrowRight"] * 11:
        if focused(page) != scrum[1]["label"]:
            page.keyboard.press(key)
    expect(player).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Move", exact=True)).to_be_focused()
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Blitz", exact=True, pressed=True)).to_be_focused()
    for _ in range(3):
        page.keyboard.press("Shift+Tab")
    assert page.locator(".targets :focus").count() == 1
    page.keyboard.press("Enter")
    assert is_asked(page)
    assert page.locator(".targets :focus, .choices :focus:not(.final)").count() == 1


@pytest.mark.parametrize("viewport", [PHONE, SMALL_PHONE])
def test_on_a_phone_the_odds_are_legible_and_a_failed_dodge_is_seen(browser, site, runs, scrum, viewport):
    with visiting(browser, site, viewport=viewport, has_touch=True) as page:
        join(page, runs, scrum).tap()
        size = "text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a"
        assert page.locator(".labels text").first.evaluate(size) > 11.9
        assert not scrolls_sideways(page)
        expect(page.get_by_role("button", name="Hand off", exact=True)).to_be_in_viewport(ratio=0.99)
        y, x = (40 * place for place in scrum[2]["at"])  # the pitch stands upright
        square = page.locator(f".targets [x='{x}'][y='{y}']")
        square.tap()
        expect(page.locator(".caption")).to_contain_text("Tap again")
        square.tap()
        assert is_asked(page)
        expect(page.locator(".latest li").last).to_be_in_viewport()
        if (accept := page.get_by_role("button", name="Accept it")).count():
            expect(page.locator(".latest")).to_contain_text("fails to dodge")
            accept.tap()
        expect(page.locator(".mishap")).to_contain_text(re.compile("fails to dodge.*Turnover"))
        expect(page.locator(".mishap")).to_be_in_viewport(ratio=1)


def test_the_champion_gives_a_hint_that_changes_nothing(page, runs, scrum):
    join(page, runs, scrum)
    before = lines(page)
    page.get_by_role("button", name="Hint").click()
    expect(page.locator(".remark")).to_contain_text(re.compile(r"choice: \w[\w ]* with Blue .* \(a\), then "))
    assert page.locator(".options circle").count() in (1, 2)
    assert lines(page) == before
    start(page, game="rps", opponent="heuristic")
    page.get_by_role("button", name="Hint").click()
    expect(page.locator(".remark")).to_have_text(re.compile(r"The champion's choice: (Rock|Paper|Scissors)\."))


def test_a_game_that_was_left_is_continued_and_forms_keep_their_choices(page, runs):
    start(page, size="1", opponent="run:b/seed1", side="1")
    page.get_by_role("button", name="Heads").click()
    assert is_asked(page)
    expect(page.locator("aside .warning")).to_contain_text("step 70,000 is damaged, so the one of step 60,090 plays")
    expect(page.locator(".scoreboard")).to_contain_text("b/seed1")
    before = page.locator("main").inner_text()
    page.get_by_role("button", name="Leave").click()
    page.get_by_role("link", name="Continue").wait_for()
    page.reload()
    for name, value in {"size": "1", "opponent": "run:b/seed1", "side": "1"}.items():
        expect(page.locator(f"select[name={name}]")).to_have_value(value)
    expect(page.locator("form .warning")).to_contain_text("step 70,000 is damaged")
    page.get_by_role("link", name="Continue").click()
    assert is_asked(page)
    assert page.locator("main").inner_text() == before
    page.get_by_role("link", name="Play", exact=True).click()
    page.get_by_role("button", name="Delete").click()
    wait_until(lambda: page.locator(".list li").count() == 0)
    assert not list(runs.glob("replays/*.unfinished"))


@pytest.mark.slow
def test_a_game_outlives_each_service_and_the_server(browser, tmp_path):
    def play_a_round(page):
        rounds = len(lines(page))
        page.get_by_role("button", name="Rock").press("Enter")
        expect(page.locator(".log li")).to_have_count(rounds + 1)
        assert is_asked(page)

    with Stack(tmp_path, ["random_agent", "environment", "orchestrator"]) as own:
        with serving(own, tmp_path / "runs") as site, visiting(browser, site) as page:
            start(page, game="rps", opponent="random")
            for name, service in own.items():
                play_a_round(page)
                service.kill()
                expect(page.locator(".prompt h2")).to_have_text("The game broke off")
                cause = page.locator(".prompt p").inner_text()
                assert re.fullmatch(rf"Cause: .*{name}.* has stopped, or cannot be reached\. Every move .*", cause)
                service.start()
                service.ready()
                page.get_by_role("button", name="Continue", exact=True).click()
                assert is_asked(page), page.locator(".prompt").inner_text()
            before = lines(page)
        with serving(own, tmp_path / "runs") as site, visiting(browser, site) as page:
            page.goto("/#/play")
            page.get_by_role("link", name="Continue").click()
            assert is_asked(page)
            assert lines(page) == before
            play_a_round(page)


def test_a_pettingzoo_game_is_played_against_a_run_on_its_own_picture(page, runs):
    page.goto("/#/runs?run=noughts")
    page.get_by_role("link", name="Play against it").click()
    expect(page.locator("select[name=game]")).to_have_value(TICTACTOE)
    page.locator("select[name=side]").select_option("1")
    page.get_by_role("button", name="Start the game").click()
    chosen = []
    while is_asked(page):
        legal = page.locator(".choices button").all_inner_texts()
        expect(page.locator(".spots button")).to_have_text(legal)
        chosen.append(int(legal[0]))
        spot, picture = page.locator(".spots button").first.bounding_box(), page.locator(".picture img").bounding_box()
        place = [int(3 * (spot[axis] + 10 - picture[axis]) / picture["width"]) for axis in "xy"]
        assert place == list(divmod(chosen[-1], 3))
        page.locator(".spots button").first.click()
    (kept,) = (replay for path in runs.glob("replays/play-*") if (replay := Replay.read(path)).game == TICTACTOE)
    assert (kept.actions[1::2], [player.name for player in kept.players]) == (chosen, ["noughts", "You"])
    expect(page.locator(".prompt")).to_contain_text(
        f"You scored {kept.score[1]:g}, and noughts scored {kept.score[0]:g}."
    )
    page.get_by_role("link", name="Watch the replay").click()
    expect(page.get_by_role("img", name="played by noughts and You")).to_be_visible()
