"""The page in headless Chromium."""

import json
import re
import shutil
import signal

import pytest
from PIL import Image
from playwright.sync_api import expect
from support import finish, wait_until
from web_support import STORED, STORED_2, is_asked, serving, start, visiting

from scrimmage.bloodbowl import log
from scrimmage.bloodbowl.presentation.playback import decisions
from scrimmage.client.web.narration import narrate
from scrimmage.replays import Replay

MARKED = (log.Incident.TOUCHDOWN, log.Incident.TURNOVER)
HOSTILE = '<img src=x onerror=alert(1)> "&amp; #?%2F é'


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    runs = tmp_path_factory.mktemp("runs")
    shutil.copytree(STORED / "replays", runs / "replays")
    return runs


@pytest.fixture(scope="module")
def site(browser, stack, runs):
    with serving(stack, runs) as site:
        yield site


@pytest.fixture
def page(browser, site):
    with visiting(browser, site) as page:
        yield page


def test_a_turnover_is_not_blamed_on_a_roll_that_was_saved(page, site):
    def blamed(*kinds):
        frames = [{"lines": [{"side": 0, "kind": kind} for kind in ("order", *kinds, "turnover")]}]
        script = "async (frames) => (await import('./log.js')).mishap(frames, 0).map(({ kind }) => kind)"
        return page.evaluate(script, frames)

    page.goto(site.url)
    assert blamed("failure", "reroll", "") == ["turnover"]
    assert blamed("failure", "reroll", "failure") == blamed("failure", "") == ["failure", "turnover"]


def decide(page):
    """As a newcomer might: score, or fetch the ball, or else take the first thing on offer."""
    if (player := page.locator(".targets [data-kind=player]")).count():
        player.first.press("Enter")
        page.locator(".modes").wait_for()
    wanted = page.locator(".targets :is([aria-label^=Score], [aria-label^='Pick up'], [data-kind=choice])")
    (wanted.first if wanted.count() else page.locator(".choices > button").first).press("Enter")


def test_a_game_against_the_searching_champion_survives_a_reload(page, runs):
    start(page, size="1", opponent="search:champion", side="1")
    reloaded = False
    while is_asked(page):
        if not reloaded and "Half 2" in page.locator(".clock").inner_text():
            before = page.locator("main").inner_text()
            page.reload()
            assert is_asked(page)
            assert page.locator("main").inner_text() == before
            reloaded = True
        decide(page)
    assert reloaded
    (kept,) = (replay for path in runs.glob("replays/play-*") if (replay := json.loads(path.read_text())).get("size"))
    theirs, mine = kept["score"]
    expect(page.locator(".prompt")).to_contain_text(f"You scored {mine}, and search:champion scored {theirs}.")
    page.get_by_role("link", name="Watch the replay").click()
    page.get_by_role("slider").press("End")
    expect(page.locator(".scoreboard .score")).to_have_text(f"{theirs} : {mine}")


def test_a_game_of_rock_paper_scissors_is_won_by_reading_the_heuristic(page):
    start(page, game="rps", opponent="heuristic")
    answer = "Rock"
    while is_asked(page):
        mine, theirs = page.locator("figcaption").all_text_contents()
        if (
            mine != "ready"
        ):  # it repeats a winning move, after a loss plays what would have won, and after a draw guesses
            beats = {"rock": "paper", "paper": "scissors", "scissors": "rock"}
            answer = beats[theirs if theirs == beats[mine] else beats[mine]].title()
        page.get_by_role("button", name=answer).click()
    expect(page.locator(".prompt h2")).to_have_text("You win!")
    expect(page.locator(".scoreboard .score")).to_have_text(
        ["5 : 0", "5 : 1"][page.locator(".log [data-side='1']").count()]
    )


def test_a_full_size_replay_plays_steps_scrubs_to_its_score_and_saves_a_gif(page):
    score = json.loads((STORED / "replays/bloodbowl-11.json").read_text())["score"]
    assert any(score)
    page.goto("/#/replay?name=replays/bloodbowl-11.json")
    slider, place = page.get_by_role("slider"), page.locator(".place")
    page.get_by_role("button", name="Play", exact=True).click()
    expect(page.locator(".piece:not(.off)")).to_have_count(22)
    page.get_by_role("button", name="Pause").click()
    last = int(slider.get_attribute("max"))
    slider.fill(str(last))
    expect(page.locator(".scoreboard .score")).to_have_text(f"{score[0]} : {score[1]}")
    expect(page.locator(".log li").last).to_have_text(f"Full time: Blue {score[0]}, Red {score[1]}.")
    page.get_by_role("button", name="Step back").click()
    expect(place).to_have_text(f"{last - 1} of {last}")

    page.keyboard.press("Space")  # plays to the end
    expect(place).to_have_text(f"{last} of {last}")
    page.get_by_role("button", name="Step back").click()

    page.get_by_text("Save as a GIF").click()
    expect(page.get_by_label("From move")).to_have_value(str(last - 1))
    page.get_by_label("From move").fill("10")
    page.get_by_label("To move").fill("40")
    with page.expect_download() as download:
        page.get_by_role("button", name="Save").click()
    with Image.open(download.value.path()) as image:
        assert (image.format, image.width) == ("GIF", 896)
        assert image.n_frames > 5


def test_the_log_is_whole_and_the_slider_marks_each_touchdown_and_turnover(page):
    made = decisions(Replay.read(STORED / "replays/bloodbowl-11.json"))
    events = [(move, entry.incident) for move, one in enumerate(made, 1) for entry in log.read(one.after[0])]
    touchdowns, turnovers = ([move for move, it in events if it == wanted] for wanted in MARKED)
    page.goto("/#/replay?name=replays/bloodbowl-11.json")
    page.get_by_role("slider").press("End")
    assert page.locator(".log li").count() == sum(len(narrate(one)) for one in made) > 150
    for kind, moves in (("score", touchdowns), ("turnover", turnovers)):
        assert page.locator(f".log .{kind}").count() == page.locator(f".mark.{kind}").count() == len(moves) > 0
    page.locator(".mark.score").first.click()
    expect(page.locator(".place")).to_have_text(f"{touchdowns[0]} of {len(made)}")
    expect(page.locator(".log .score")).to_have_count(1)
    expect(page.locator(".banner")).to_have_text("Touchdown!")


def test_a_curve_grows_during_training_beside_a_hostile_name_and_a_damaged_run(page, stack, runs):
    def points():
        return page.locator("#training [data-curve=win_rate]").evaluate_all(
            "charts => charts.flatMap(chart => chart.data ?? []).map(line => line.x.at(-1))"
        )

    shutil.copytree(STORED / "bloodbowl", runs / HOSTILE)
    page.goto("/")
    wait_until(lambda: points() == [60061])
    (runs / "torn").mkdir()
    (runs / "torn/campaign.toml").write_text("game = ")
    expect(page.locator("li", has_text="torn")).to_contain_text("is not valid TOML")
    expect(page.get_by_role("heading", name=HOSTILE)).to_be_visible()
    assert page.locator("main img").count() == 0

    training = stack.launch("train", "botbowl-1", "--out", runs / "live", "--minutes", 2, "--set", "games_per_trial=8")
    try:
        page.get_by_role("checkbox", name="live").check()
        page.locator("section", has=page.get_by_role("heading", name="live")).get_by_text("Settings").click()
        facts = page.locator("section", has=page.locator("details[open]")).locator(".quiet")
        first, said = wait_until(lambda: len(lasts := points()) == 2 and lasts[1]), facts.inner_text()
        wait_until(lambda: points()[1] > first)
        expect(facts).not_to_have_text(said)
        expect(page.locator("details[open] pre")).to_contain_text("games_per_trial = 8")
        expect(page.locator("li", has_text="live")).to_contain_text("training")
    finally:
        training.send_signal(signal.SIGINT)
        finish(training, 130)

    page.get_by_role("link", name="Watch its games").last.click()
    page.get_by_role("link", name="Training at step").last.click()
    page.get_by_role("slider").fill("1")
    for _ in range(8):  # to a move that is the learner's, whichever side it played
        page.locator(".thoughts .busy").wait_for(state="detached")
        if page.locator(".thoughts .value").count():
            break
        page.get_by_role("button", name="Step forward").click()
    expect(page.locator(".thoughts")).to_contain_text("the run's current checkpoint")


def test_a_gymnasium_run_shows_its_return_and_its_replay(page, runs):
    shutil.copytree(STORED_2 / "frozenlake", runs / "lake")
    page.goto("/#/runs?run=lake")
    expect(page.locator(".evaluation")).to_contain_text("over 20 episodes")
    wait_until(
        lambda: page.locator("#training [data-curve=mean_return]").evaluate("chart => chart.data?.[0]?.y.length")
    )
    expect(page.locator("[data-curve=win_rate]")).to_be_hidden()
    expect(page.get_by_role("link", name="Play against it")).to_have_count(0)
    page.get_by_label("Games a run").fill("6")
    page.get_by_role("button", name="Evaluate on common ground").click()
    expect(page.locator("#ground .standings")).to_contain_text(re.compile("In FrozenLake-v1.*6 games.*Return"))
    page.get_by_role("link", name="Watch its games").click()
    page.get_by_role("link", name=" at step").first.click()
    picture = page.get_by_role("img", name="played by lake")
    assert wait_until(lambda: picture.evaluate("image => image.naturalWidth")) == 256
