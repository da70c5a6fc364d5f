"""The page's list of runs and its charts, in headless Chromium, served without root's right to every file."""

import dataclasses
import re
import shlex
import shutil
import statistics
import subprocess

import pytest
from playwright.sync_api import expect
from support import COMMAND, ROOT, wait_until
from web_support import (
    SMALL_PHONE,
    STORED,
    STORED_2,
    UNPRIVILEGED,
    is_asked,
    scrolls_sideways,
    serving,
    start,
    visiting,
)

from scrimmage.checkpoint import Checkpoint, checkpoints_of

WINS = {0.001: [[10, 20], [14, 26], [12, 35]], 0.002: [[20, 36], [24, 38], [28, 40]]}  # by rate, seed and step, of 40
HEADER, ROW = (STORED_2 / "bloodbowl/evaluations.csv").read_text().splitlines()


def edit(file, old, new):
    text, count = re.subn(old, new, file.read_text(), count=1, flags=re.MULTILINE)
    assert count
    file.write_text(text)


def evaluated(run, *rows):
    """Each row is steps, games, wins and the opponent."""
    blank = dict(zip(HEADER.split(","), ROW.split(","), strict=True))
    lines = [HEADER]
    for steps, games, wins, opponent in rows:
        own = {"steps": steps, "games": games, "wins": wins, "losses": games - wins, "win_rate": wins / games}
        lines.append(",".join(map(str, (blank | own | {"opponent": opponent}).values())))
    (run / "evaluations.csv").write_text("\n".join([*lines, ""]))


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    runs = tmp_path_factory.mktemp("shown") / "my runs"

    def copy(name, source=STORED_2 / "bloodbowl"):
        return shutil.copytree(source, runs / name)

    evaluated(copy("a/seed1"), (60090, 400, 398, "random"))
    evaluated(copy("b/seed1"), (60090, 400, 300, "heuristic"))
    edit(runs / "b/seed1/campaign.toml", '^opponent = ".*"', 'opponent = "heuristic"')
    for rate, seeds in WINS.items():
        for seed, (early, late) in enumerate(seeds, 1):
            run = copy(f"sweep/rate-{rate}-seed-{seed}")
            evaluated(run, (30000, 40, early, "random"), (60000, 40, late, "random"))
            edit(run / "campaign.toml", "^seed = .*", f"seed = {seed}")
            edit(run / "campaign.toml", "^learning_rate = .*", f"learning_rate = {rate}")
    for stray in ("campaign.toml", "a/metrics.csv", "sweep/campaign.toml"):
        shutil.copy(STORED / "bloodbowl" / stray.rpartition("/")[2], runs / stray)
    copy("noughts", STORED_2 / "tictactoe")
    (runs / "linked").symlink_to(STORED / "bloodbowl")
    (runs / "latest").symlink_to(runs / "a/seed1")
    (copy("emptied") / "metrics.csv").write_text("")
    edit(copy("headless") / "metrics.csv", "^steps", "step")
    (copy("short") / "evaluations.csv").write_text(f"{HEADER}\n60090,20,20\n")
    (copy("cut") / "checkpoints/000000000070000.safetensors").write_bytes(b"\0" * 100)
    closed = [copy("closed"), copy("closed-metrics") / "metrics.csv", copy("closed-checkpoints") / "checkpoints"]
    closed.append(copy("closed-replays") / "replays")
    for path in closed:
        path.chmod(0)
    yield runs
    for path in [runs, *closed]:
        path.chmod(0o755)


@pytest.fixture(scope="module")
def site(browser, stack, runs):
    """Its folder is read-only."""
    runs.chmod(0o555)
    with serving(stack, runs, "--plugin", ROOT / "examples/runner_bot.py", prefix=UNPRIVILEGED) as site:
        yield site


@pytest.fixture
def page(browser, site):
    with visiting(browser, site, refusals=True) as page:
        yield page


@pytest.fixture
def added(runs):
    """Copies a run into the folder, for one test."""
    made = []

    def add(name, source):
        runs.chmod(0o755)
        made.append(shutil.copytree(source, runs / name))
        runs.chmod(0o555)
        return made[-1]

    yield add
    runs.chmod(0o755)
    for run in made:
        shutil.rmtree(run)
    runs.chmod(0o555)


def row(page, name):
    return page.locator(".list li", has=page.get_by_text(name, exact=True))


def charts(page, section, count):
    """By caption, the traces of each chart of games won."""
    found = page.locator(f"#{section} [data-curve=win_rate].js-plotly-plot")
    expect(found).to_have_count(count)
    return dict(found.evaluate_all("all => all.map(it => [it.previousSibling.lastChild.textContent, it.data])"))


def test_unlike_results_are_named_kept_apart_and_evaluated_on_common_ground(page, stack, runs):
    page.goto("/#/runs?run=a/seed1&run=b/seed1")
    expect(row(page, "a/seed1")).to_contain_text("wins 99.5% against random at size 1")
    expect(row(page, "b/seed1")).to_contain_text("wins 75% against heuristic at size 1")
    found = charts(page, "evaluations", 2)
    shown = {caption.split()[1]: [line["name"] for line in lines] for caption, lines in found.items()}
    assert shown == {"random": ["a/seed1"], "heuristic": ["b/seed1"]}
    expect(page.locator("#ground .warning")).to_contain_text("do not compare")
    page.get_by_label("Opponent").select_option("champion")
    page.get_by_label("Players a side").select_option("3")
    page.get_by_label("Games a run").fill("10")
    page.get_by_role("button", name="Evaluate on common ground").click()
    expect(page.locator("#ground caption")).to_contain_text("Against champion at size 3")
    truth = stack.json("eval", runs / "a/seed1", "--against", "champion", "--size", 3, "--games", 10, "--seed", 1)
    expect(page.locator("#ground tr")).to_have_count(2)
    expect(page.locator("#ground tr", has_text="a/seed1")).to_contain_text(f"Wins {truth['win_rate']:.0%}95% interval")
    page.reload()
    expect(page.get_by_label("Opponent")).to_have_value("champion")
    expect(page.get_by_label("Games a run")).to_have_value("10")
    expect(page.locator("#ground tr")).to_have_count(2)
    row(page, "noughts").get_by_role("checkbox").check()
    expect(page.locator("#ground")).to_contain_text("different games")
    expect(page.locator("#ground tr")).to_have_count(0)


def test_an_evaluation_on_common_ground_runs_alone_and_can_be_stopped(site):
    wanted = {"runs": ["a/seed1"], "against": "champion", "size": 11, "games": 10_000}
    assert site.json("comparison", wanted)["status"] == "running"
    assert "another evaluation" in site.json("comparison", wanted, 429)["error"]
    assert site.json("comparison", method="DELETE")["status"] == "none"
    site.json("comparison", wanted | {"against": "grpc://127.0.0.1:1/actor"})
    assert "unknown player" in wait_until(lambda: site.json("comparison").get("failure"))
    site.json("comparison", method="DELETE")


def test_a_sweep_is_shown_as_groups_with_bands_a_legend_and_zoom(page):
    page.goto("/#/runs?run=noughts")
    row(page, "noughts").get_by_role("checkbox").uncheck()
    row(page, "sweep/").get_by_role("checkbox").check()
    expect(page.locator("#evaluations tr")).to_have_count(2)
    chart = page.locator("#evaluations [data-curve=win_rate]")
    expect(chart.locator(".legendtext")).to_have_text([f"learner.learning_rate={rate} (3 seeds)" for rate in WINS])
    chart.scroll_into_view_if_needed()
    expect(chart.locator(".legend")).to_be_in_viewport(ratio=0.9)  # which counts what the chart's edge cuts off
    expect(chart.get_by_label("Zoom in").locator("path")).to_be_in_viewport(ratio=0.9)
    (traces,) = charts(page, "evaluations", 1).values()
    for band, line, seeds in zip(traces[::2], traces[1::2], WINS.values(), strict=True):
        assert line["y"] == pytest.approx([statistics.mean(wins) / 40 for wins in zip(*seeds, strict=True)])
        assert band["y"][0] > line["y"][0] > band["y"][-1]
    expect(page.locator("#evaluations tr").first).to_contain_text(re.compile("0.002.*Wins 95%95% interval over seeds"))
    expect(page.locator("#ground .warning")).to_have_count(0)
    span = "chart => chart.layout.xaxis.range[1] - chart.layout.xaxis.range[0]"
    whole, area = chart.evaluate(span), chart.locator(".nsewdrag")
    area.drag_to(area, source_position={"x": 100, "y": 20}, target_position={"x": 200, "y": 120}, force=True)
    wait_until(lambda: chart.evaluate(span) < whole / 2)


@pytest.mark.parametrize("stored", [STORED, STORED_2])
def test_an_evaluation_stays_with_the_opponent_that_it_was_against(page, stack, added, stored):
    run = added("edited", stored / "bloodbowl")
    edit(run / "campaign.toml", '^opponent = ".*"', 'opponent = "heuristic"')
    page.goto("/#/runs?run=edited")
    expect(row(page, "edited")).to_contain_text("wins 100% against random")
    assert list(charts(page, "training", 1)) == [next(iter(charts(page, "evaluations", 1)))]
    stack.run("train", "--resume", run, "--steps", 62_000)
    expect(row(page, "edited")).to_contain_text("against heuristic")
    (earlier,) = (text for text in page.locator(".evaluation").all_inner_texts() if re.search("step 60,0(61|90)", text))
    assert "heuristic" not in earlier
    assert stored == STORED or "against random" in earlier


def test_no_run_is_hidden_and_no_damage_passes_for_sound(page):
    page.goto("/")
    for name, words in {
        "a/seed1": "60,090 steps",
        "sweep/rate-0.001-seed-1": "60,090 steps",
        "linked": "a link out of the folder of runs",
        "latest": "a link to a/seed1",
        "emptied": "damagedemptied/metrics.csv is empty",
        "headless": "damagedheadless/metrics.csv has no column named steps",
        "short": "figures are missing or disagree: step 60,090",
        "cut": "The checkpoint of step 70,000 is damaged, so the one of step 60,090 plays",
        "closed": "cannot read closed: Permission denied",
        "closed-metrics": "cannot read closed-metrics/metrics.csv: Permission denied",
        "closed-checkpoints": "cannot read closed-checkpoints/checkpoints: Permission denied",
    }.items():
        expect(row(page, name)).to_contain_text(words)
    assert not any("wins" in row(page, name).inner_text() for name in ("emptied", "short"))
    assert not re.search("NaN|Error|Errno", page.locator(".list").inner_text())
    assert page.locator(".list li").count() == 20
    page.goto("/#/replays?run=closed-replays")
    expect(page.get_by_role("alert")).to_contain_text("cannot read closed-replays/replays: Permission denied")
    page.goto("/#/replays?run=a/seed1")
    expect(page.locator(".list li").first).to_contain_text("a/seed1")


def test_charts_recover_from_a_failed_load_of_their_library(page):
    page.route("**/plotly.min.js", lambda route: route.abort())
    page.goto("/#/runs?run=a/seed1")
    expect(page.get_by_role("alert")).to_contain_text("the chart library did not load")
    page.unroute("**/plotly.min.js")
    assert charts(page, "evaluations", 1)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_in_a_read_only_folder_a_game_is_played_left_and_finished_and_says_what_is_not_kept(page):
    start(page, game="rps", opponent="random")
    page.get_by_role("button", name="Rock").click()
    expect(page.locator(".log li")).to_have_count(1)
    expect(page.locator("aside .warning")).to_contain_text(re.compile("until the server stops: .*Permission denied"))
    page.get_by_role("button", name="Leave").click()
    page.get_by_role("link", name="Continue").click()
    expect(page.locator(".log li")).to_have_count(1)
    while is_asked(page):
        page.get_by_role("button", name="Rock").press("Enter")
    expect(page.locator("aside .warning")).to_contain_text(re.compile("No replay was kept: .*Permission denied"))
    page.goto("/#/replays")
    page.locator("select[name=game]").select_option("rps")
    page.get_by_role("button", name="Play a match").click()
    expect(page.get_by_role("alert")).to_contain_text(re.compile("cannot write replays/match.*Permission denied"))


def test_a_run_runs_no_code_that_it_names(page, added, tmp_path):
    (code := tmp_path / "named.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    run = added("plugged", STORED_2 / "bloodbowl")
    edit(run / "campaign.toml", '^network = ".*"', 'network = "attention"')
    with (run / "campaign.toml").open("a") as file:
        file.write(f'\n[plugins]\n"network attention" = "{code} sha256:0"\n')
    for path in checkpoints_of(run):
        saved = Checkpoint.read(path)
        learner = saved.campaign.learner.model_copy(update={"network": "attention", "encoder": "scorer"})
        changed = {"learner": learner, "plugins": {"network attention": f"{code} sha256:0"}}
        path.write_bytes(dataclasses.replace(saved, campaign=saved.campaign.model_copy(update=changed)).encode())
    edit(added("importing", STORED_2 / "frozenlake") / "campaign.toml", '^game = ".*"', 'game = "gymnasium:named:A-v0"')
    page.goto("/#/runs?run=plugged")
    assert charts(page, "evaluations", 1)
    expect(row(page, "importing")).to_contain_text("cannot name a module")
    page.get_by_role("link", name="Play against it").click()
    expect(page.get_by_role("option", name="runner (a plug-in's bot)")).to_have_count(1)
    page.get_by_role("button", name="Start the game").click()
    expect(page.locator("main")).to_contain_text(re.compile("network 'attention'.*--plugin"))
    assert not (tmp_path / "ran").exists()


def test_no_view_scrolls_sideways_on_a_phone(browser, site):
    replay = site.json("replays", run="a/seed1")[0]["name"]
    views = {
        "runs?run=a/seed1&run=b/seed1&run=noughts": "#training .legend",
        "replays?run=a/seed1": ".list a",
        f"replay?name={replay}": ".pitch",
        "play?run=noughts": "form",
    }
    with visiting(browser, site, viewport=SMALL_PHONE) as page:
        for view, drawn in views.items():
            page.goto(f"/#/{view}")
            page.locator(drawn).first.wait_for()
            assert not scrolls_sideways(page), view


@pytest.mark.parametrize("program", [pytest.param(None, marks=pytest.mark.slow), str(ROOT / "run.sh")])
def test_the_empty_page_gives_a_command_that_works_anywhere(browser, stack, tmp_path, program):
    runs, env = tmp_path / "my runs", {"SCRIMMAGE_PROGRAM": program or ""}
    with serving(stack, runs, env=env, prefix=UNPRIVILEGED) as site, visiting(browser, site, refusals=True) as page:
        page.goto("/")
        command = page.locator(".command").inner_text()
        assert shlex.split(command) == [program or COMMAND[0], "train", "botbowl-3", "--out", str(runs / "botbowl-3")]
        if not program:
            subprocess.run(["/bin/sh", "-c", f"{command} --help"], cwd="/", env={}, check=True, capture_output=True)
            runs.mkdir(0)
            expect(page.get_by_role("alert")).to_contain_text("my runs: Permission denied")
            runs.chmod(0o755)
