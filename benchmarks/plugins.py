"""What a plain Python bot or reward term adds to a command, over the time that its own code runs."""

import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from .harness import NO_EVALUATION, Bench, Figure

EXAMPLES = Path(__file__).parent.parent / "examples"
REPEATS = 3

# Each plug-in times itself, and a thread writes the total down. The clock's own cost counts as overhead.
_TIMED = """
import runpy, threading, time
import scrimmage
from scrimmage.plugins.registry import ENTRIES

for example in {examples!r}:
    runpy.run_path(example)
spent = [0.0]

def timed(function, clock=time.perf_counter):
    def call(*arguments):
        began = clock()
        result = function(*arguments)
        spent[0] += clock() - began
        return result
    return call

def report():
    while True:
        time.sleep(0.05)
        if spent[0]:
            open({total!r}, "a").write(f"{{spent[0]}}\\n")

threading.Thread(target=report, daemon=True).start()
scrimmage.register.bot("timed")(timed(lambda game: game.ask("heuristic")))
scrimmage.register.reward("cage-timed", potential=True)(timed(ENTRIES["reward", "cage", ""].function))
scrimmage.register.reward("turnover-timed")(timed(ENTRIES["reward", "turnover", ""].function))
scrimmage.register.reward("score-timed")(timed(lambda before, after, side: after.score[side] - before.score[side]))
"""


def plugins(bench: Bench) -> Iterator[Figure]:
    """Each plug-in changes no game: the bot asks the heuristic, and the terms have next to no weight."""
    plugin, total = bench.folder / "timed.py", bench.folder / "spent"
    plugin.write_text(_TIMED.format(examples=[str(EXAMPLES / "cage_reward.py")], total=str(total)))

    def measured(work: Callable[[], object]) -> tuple[float, float]:
        runs = []
        for _ in range(REPEATS):
            total.write_text("0\n")
            began = time.perf_counter()
            work()
            runs.append((time.perf_counter() - began, float(total.read_text().split()[-1])))
        return statistics.median(run[0] for run in runs), statistics.median(run[1] for run in runs)

    def figure(name: str, base: float, work: Callable[[], object]) -> Figure:
        seconds, own = measured(work)
        remark = f"{seconds:.1f} s with it, {base:.1f} s without, {own:.2f} s in its own code"
        ratio = (seconds - base) / own
        return Figure(f"Time added by {name}, over its own", ratio, "x", None, "<= 2", ratio <= 2, remark=remark)

    def evaluating(player: str) -> Callable[[], object]:
        return lambda: bench.scrimmage("eval", player, "--size", 5, "--games", 500, "--plugin", plugin)

    def training(*changes: str) -> Callable[[], object]:
        return lambda: bench.scrimmage("train", "botbowl-5", "--steps", 100_000, *NO_EVALUATION, *changes)

    yield figure("a bot", measured(evaluating("heuristic"))[0], evaluating("timed"))
    base = measured(training())[0]
    for name, term in {"a potential": "cage", "a term on events": "turnover", "a one-line term": "score"}.items():
        yield figure(name, base, training("--set", f"rewards.{term}-timed=1e-9", "--plugin", str(plugin)))
