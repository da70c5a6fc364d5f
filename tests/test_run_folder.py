import dataclasses
import itertools
import shutil

import numpy as np
import pytest
import safetensors.numpy
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from scrimmage import checkpoint
from scrimmage.checkpoint import Checkpoint, Counters, Measurement, checkpoints_of
from scrimmage.client.runs import campaigns, references
from scrimmage.client.runs.curves import smooth
from scrimmage.client.runs.folder import RunFolder, claim
from scrimmage.client.trials.intervals import wilson_interval
from scrimmage.client.trials.tally import CopyCounter, new_tally
from scrimmage.errors import InputError, ScrimmageError
from scrimmage.protocol.pb.campaign_pb2 import Result
from scrimmage.rps.kind import RpsCampaign

CAMPAIGN = RpsCampaign()


def at(steps):
    return Checkpoint(CAMPAIGN, Counters(steps), {"policy/0": np.full(8, steps, np.float32), "other": np.ones(2)})


@pytest.fixture
def folder(tmp_path):
    with claim(tmp_path / "un été", "", CAMPAIGN, resume=False) as run:
        for steps in range(10, 60, 10):
            run.record({"steps": steps, "wins": 1})
            run.save(at(steps))
        yield run


def test_only_the_latest_checkpoints_are_kept(folder):
    assert [int(path.stem) for path in checkpoints_of(folder.path)] == [50, 40, 30]


def test_rewinding_drops_what_came_after_the_checkpoint(folder):
    folder.record({"steps": 55, "wins": 1})
    with folder.metrics.path.open("a") as file:
        file.write("5")  # a crash in mid-line
    assert folder.resume().counters.steps == 50
    folder.record({"steps": 52, "wins": 2})
    expected = [(10, 1), (20, 1), (30, 1), (40, 1), (50, 1), (52, 2)]
    assert [(row["steps"], row["wins"]) for row in folder.metrics.rows()] == expected
    events = EventAccumulator(str(folder.path / "tensorboard")).Reload()
    assert [(event.step, event.value) for event in events.Scalars("wins")] == expected


def test_a_damaged_checkpoint_gives_way_to_the_one_before(folder, capsys):
    newest = checkpoints_of(folder.path)[0]
    newest.write_bytes(newest.read_bytes()[:-1])
    assert folder.resume().counters.steps == 40
    assert "going back to the checkpoint at step 40" in capsys.readouterr().err
    assert folder.metrics.rows()[-1]["steps"] == 40
    assert newest.with_suffix(".damaged").exists()


def test_no_sound_checkpoint_is_an_error_that_loses_nothing(folder):
    for path in checkpoints_of(folder.path):
        path.write_bytes(b"")
    with pytest.raises(InputError, match="no checkpoint that opens"):
        folder.resume()
    assert len(folder.metrics.rows()) == 5


def contents(run):
    return {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}


@pytest.mark.parametrize("remnant", ["best.safetensors", "checkpoints/50.damaged"])
def test_a_run_that_lost_its_checkpoints_does_not_start_over(folder, remnant):
    for path in checkpoints_of(folder.path):
        path.replace(folder.path / remnant)
    before = contents(folder.path)
    with pytest.raises(InputError, match="no checkpoint to resume from"):
        folder.resume()
    assert contents(folder.path) == before


def test_a_run_that_never_saved_says_that_it_starts_over(folder, capsys):
    shutil.rmtree(folder.path / "checkpoints")
    assert folder.resume() is None
    assert "starting from step 0" in capsys.readouterr().err
    assert folder.metrics.rows() == []


@pytest.mark.parametrize(
    ("was", "now", "change", "refused"),
    [
        ("rps", "botbowl-1", "seed=0", "game cannot change"),
        ("rps", "rps", "learner.hidden=7", "learner.hidden cannot change"),
        ("rps", "rps", "learner.replay_size=49", "learner.replay_size cannot change"),
        ("rps", "rps", "learner.replay_size=50", None),
        ("botbowl-1", "botbowl-1", "learner.network=cnn", "learner.network cannot change"),
        ("botbowl-1", "botbowl-1", "learner.optimizer=rmsprop", "learner.optimizer cannot change"),
        ("botbowl-1", "botbowl-3", "learner.learning_rate=0.1", None),
        ("botbowl-1-tutorial", "botbowl-1-tutorial", "size=3", ".* for size 1, not 3"),
        ("rps", "rps", "learner.algorithm=ppo", "learner.algorithm cannot change"),
        ("botbowl-1", "botbowl-1", "learner.algorithm=ppo", None),
        ("gymnasium:FrozenLake-v1", "gymnasium:FrozenLake-v1", "options.map_name=8x8", ".* other observations"),
    ],
)
def test_an_edited_campaign_must_fit_the_checkpoint(tmp_path, was, now, change, refused):
    edited = campaigns.load(now, [change], None)
    folder = RunFolder(tmp_path, edited)
    folder.save(Checkpoint(campaigns.load(was), Counters(50), at(50).tensors))
    before = contents(tmp_path)
    if refused:
        with pytest.raises(InputError, match=rf"campaign\.toml: {refused}"):
            folder.resume()
        assert contents(tmp_path) == before
    else:
        assert folder.resume().counters.steps == 50
        assert campaigns.of_run(tmp_path) == edited


def test_only_a_limit_still_ahead_replaces_the_stored_one(folder):
    for steps, stored in [(900, 900), (20, 900), (50, 900), (51, 51)]:
        RunFolder(folder.path, campaigns.with_stopping_rule(CAMPAIGN, steps, None)).resume()
        assert campaigns.of_run(folder.path).steps == stored


def test_every_flipped_bit_is_seen_as_damage(tmp_path):
    measured = dataclasses.replace(at(7), evaluation=Measurement({}, {}, [1]))
    sound, path = measured.encode(), tmp_path / "flipped.safetensors"
    for place, bit in itertools.product(range(len(sound)), range(8)):
        path.write_bytes(sound[:place] + bytes([sound[place] ^ 1 << bit]) + sound[place + 1 :])
        with pytest.raises(checkpoint.DamagedError):
            Checkpoint.read(path)


def test_a_newer_format_is_refused_by_name(tmp_path):
    safetensors.numpy.save_file({}, tmp_path / "new", {"scrimmage_format": str(checkpoint.FORMAT + 1)})
    with pytest.raises(InputError, match="from a newer Scrimmage"):
        checkpoint.load(tmp_path / "new")


def best_after(folder, steps, *merit, opponent="random"):
    folder.record_evaluation(at(steps), Measurement({"opponent": opponent}, {"score": merit[0]}, list(merit)))
    return folder.best().counters.steps


def test_the_best_evaluated_policy_is_kept(folder):
    results = [(10, 0.5, 5), (20, 1, 4), (30, 1, 5), (40, 0.9, 9)]
    assert [best_after(folder, *result) for result in results] == [10, 20, 30, 30]
    assert list(folder.best().tensors) == ["policy/0"]


def test_the_best_policy_survives_going_back_past_it(folder):
    assert best_after(folder, 50, 0.8) == 50
    checkpoints_of(folder.path)[0].write_bytes(b"")
    assert folder.resume().counters.steps == 40
    assert [best_after(folder, *pair) for pair in [(45, 0.5), (50, 1), (50, 1), (60, 0.9)]] == [50] * 4
    assert [row["score"] for row in folder.evaluations.rows()] == [0.5, 0.8, 1, 0.9]


def test_neither_a_lost_table_nor_an_easier_opponent_unseats_the_best_policy(folder):
    best_after(folder, 10, 0.9)
    folder.evaluations.path.unlink()
    assert [best_after(folder, 20, 0.3), best_after(folder, 30, 1, opponent="easier")] == [10, 10]


def test_a_damaged_best_policy_is_set_aside(folder):
    (folder.path / "best.safetensors").write_text("junk")
    assert best_after(folder, 20, 0.3) == 20
    assert (folder.path / "best.damaged").read_text() == "junk"


@pytest.mark.parametrize("rows", [0, 1])
def test_only_a_run_that_learned_nothing_is_removed(tmp_path, rows):
    with claim(tmp_path / "run", "", CAMPAIGN, resume=False) as run:
        for _ in range(rows):
            run.record({"steps": 5})
    assert (run.path.exists(), len(run.metrics.rows())) == (bool(rows), rows)


def each_line(change):
    return lambda data: b"".join(change(number, line) + b"\n" for number, line in enumerate(data.splitlines()))


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: data.rstrip(),
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
        lambda data: b"My run\n\n" + data.upper().replace(b",", b", ").replace(b"_", b" ") + b",,\n",
        each_line(lambda number, line: (b'"caf\xe9,\nnoir",' if number else b"note,") + line),
        each_line(lambda number, line: b",".join(line.split(b",")[::-1])),
    ],
    ids=["no last line end", "Excel", "by hand", "added column", "reordered"],
)
def test_a_table_that_was_saved_again_keeps_all_that_it_holds(folder, resave):
    before, path = folder.metrics.rows(), folder.metrics.path
    path.write_bytes(written := resave(path.read_bytes()))
    folder.record({"steps": 55, "win_rate": 1})
    assert folder.metrics.rows() == [*before, {"steps": 55, "win_rate": 1}]
    folder.resume()
    assert path.read_bytes() in (written, written + b"\n")


def test_a_deleted_column_comes_back_empty(folder):
    folder.metrics.path.write_text("steps,wins\n10,4")
    folder.resume()
    folder.record({"steps": 60, "losses": 2})
    assert folder.metrics.rows() == [{"steps": 10, "wins": 4}, {"steps": 60, "losses": 2}]


@pytest.mark.parametrize("name", ["metrics.csv", "evaluations.csv"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"steps;score\n10;0,5\n", "has semicolons"),
        (b'"steps";"score"\n10;0,5\n', "has semicolons"),
        (b"steps\tscore\n10\t0.5\n", "has tabs"),
        ("steps,score\n".encode("utf-16"), "not UTF-8"),
        (b"10,0.5\n", "no column named steps"),
        (b"steps,score\n10,99.5%\n", "line 2, is damaged: score is '99.5%'"),
        (b"steps,score\n10,0,5\n", "more cells than the header"),
        (b'steps,note\n10,"open\n20,\n', "line 2, is damaged"),
    ],
)
def test_an_unreadable_table_is_explained_before_anything_changes(folder, name, content, cause):
    (folder.path / name).write_bytes(content)
    checkpoints_of(folder.path)[0].write_bytes(b"")
    before = contents(folder.path)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        folder.resume()
    assert contents(folder.path) == before


@pytest.mark.parametrize("knows_its_location", [True, False])
def test_paths_follow_a_run_that_moved_with_them(tmp_path, monkeypatch, knows_its_location):
    for name in ("run", "rival", "teacher"):
        (tmp_path / "old" / name / "checkpoints").mkdir(parents=True)
        (tmp_path / "old" / name / "checkpoints/000000000000001.safetensors").touch()
    monkeypatch.chdir(tmp_path / "old")
    changes = ["opponent=rival", "curriculum.start_from=teacher"]
    campaign = references.anchored(campaigns.load("botbowl-1", changes, None))
    RunFolder(tmp_path / "old/run", campaign).store_campaign()
    if not knows_its_location:
        (tmp_path / "old/run/.location").unlink()
    new = (tmp_path / "old").rename(tmp_path / "new")
    moved = references.followed(campaigns.of_run(new / "run"), new / "run")
    assert (moved.opponent, moved.curriculum.start_from) == (str(new / "rival"), str(new / "teacher"))
    assert references.followed(moved, (new / "run").rename(tmp_path / "alone")) == moved


def test_a_run_is_neither_overwritten_nor_shared(folder):
    for resume, complaint in [(False, "exists"), (True, "another command is training")]:
        with pytest.raises(InputError, match=complaint), claim(folder.path, "", CAMPAIGN, resume):
            pass
    assert len(checkpoints_of(folder.path)) == 3


def test_a_full_disk_is_named_and_spares_the_checkpoints(folder):
    (folder.path / "checkpoints" / ".draft-safetensors").symlink_to("/dev/full")
    with pytest.raises(ScrimmageError, match="No space left on device"):
        folder.save(at(60))
    assert folder.resume().counters.steps == 50


def test_a_draw_is_not_a_win_and_a_cut_game_is_no_result():
    tally = new_tally(campaigns.load("botbowl-1"))
    for points, against, truncated in [(2, 0, False), (1, 1, False), (0, 0, False), (1, 3, False), (9, 0, True)]:
        tally.add(Result(points=points, points_against=against, truncated=truncated))
    figures = tally.figures()
    assert (tally.games, figures["win_rate"], figures["score"], figures["touchdowns"]) == (4, 0.25, 0.5, 1)


@pytest.mark.parametrize(
    ("digests", "copies"),
    [([7] * 6, 5), ([7, 8] * 3, 4), ([7, 7, 7, 7, 8, 7], 0), ([0] * 6, 0), ([7], 0)],
    ids=["one game", "one on each side", "alike by chance", "dice", "alone"],
)
def test_games_are_copies_only_when_nothing_varies(digests, copies):
    counter = CopyCounter()
    for number, digest in enumerate(digests):
        counter.add(Result(game=number, digest=digest))
    assert counter.copies == copies


def test_copies_are_found_among_three_seatings():
    counter = CopyCounter(3)
    for number, digest in enumerate([7, 8, 9] * 3):
        counter.add(Result(game=number, digest=digest))
    assert counter.copies == 6


def test_wilson_intervals():
    assert wilson_interval(50, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert wilson_interval(400, 400) == pytest.approx((0.9905, 1), abs=1e-4)


def test_curves_weigh_rows_by_their_games():
    rows = [
        {"steps": 1, "wins": 5, "draws": 0, "losses": 0, "score": 1},
        {"steps": 2, "wins": 0, "draws": 0, "losses": 15, "score": 0},
    ]
    assert smooth([*rows, {"steps": 3}], "score") == ([2], [0.25])
