"""Scheduling rules, asking coaches, reporting events, and the re-rolls that any failed roll may get."""

from scrimmage.compiled.jit import rule

from ..actions import index_of
from ..state import MAX_EVENTS, NOBODY, NOWHERE, Game, Prompt, Stage, Step, Task, Turn
from .dice import roll
from .incidents import Incident, log, log_team, reaches
from .pitch import has_skill, is_scoring

NO_SKILL = -1


@rule
def resume(g: Game, step: Step, stage: int) -> None:
    pending = g.stack[g.depth]
    pending.task, pending.player, pending.square, pending.detail = step.task, step.player, step.square, step.detail
    pending.stage = stage
    g.depth += 1


@rule
def schedule(g: Game, task: int, player: int = NOBODY, square: int = NOWHERE, detail: int = 0) -> None:
    """Run a task before everything scheduled so far."""
    resume(g, Step(task, player, square, detail, 0), Stage.FIRST)


@rule
def take_next(g: Game) -> Step:
    g.depth -= 1
    top = g.stack[g.depth]
    return Step(top.task + 0, top.player + 0, top.square + 0, top.detail + 0, top.stage + 0)  # + 0 widens to int64


@rule
def ask(g: Game, prompt: int, side: int, subject: int = NOBODY, square: int = NOWHERE) -> None:
    g.prompt, g.side, g.subject, g.square = prompt, side, subject, square


@rule
def offer(g: Game, index: int) -> None:
    g.legal[g.legal_count] = index
    g.legal_count += 1


@rule
def offer_at(g: Game, kind: int, square: int) -> None:
    offer(g, index_of(g, kind, square))


@rule
def report(g: Game, event: int, p: int) -> None:
    if g.event_count < MAX_EVENTS:
        entry = g.events[g.event_count]
        entry.event, entry.player = event, p
        g.event_count += 1


@rule
def check_touchdown(g: Game, p: int) -> None:
    if is_scoring(g, p):
        schedule(g, Task.TOUCHDOWN, p)


@rule
def can_reroll(g: Game, side: int) -> bool:
    team = g.teams[side]
    return side == g.current and team.rerolls > 0 and not team.reroll_used and g.turn != Turn.QUICK_SNAP


@rule
def spend_reroll(g: Game) -> None:
    g.teams[g.side].rerolls -= 1
    g.teams[g.side].reroll_used = True
    log_team(g, Incident.TEAM_REROLL, g.side)


@rule
def passes(g: Game, step: Step, purpose: int, target: int) -> bool:
    """Roll a D6 against a target, unless this step comes back from a declined re-roll."""
    return step.stage != Stage.FAILED and reaches(g, purpose, step.player, roll(g, 6), target)


@rule
def second_chance(g: Game, step: Step, skill: int) -> bool:
    """After a failure: repeat the step by a skill if he has it, or offer a team re-roll. False if the failure stands.

    Quirk: a skill's re-roll cannot be declined.
    """
    side, skilled = g.players[step.player].side, skill != NO_SKILL and has_skill(g, step.player, skill)
    if step.stage != Stage.FIRST or not (skilled or can_reroll(g, side)):
        return False
    if skilled:
        log(g, Incident.SKILL_REROLL, step.player, outcome=skill)
        resume(g, step, Stage.REROLLED)
    else:
        resume(g, step, Stage.FAILED)
        ask(g, Prompt.REROLL, side, step.player)
        g.rolling = step.task
    return True


@rule
def use_reroll(g: Game) -> None:
    spend_reroll(g)
    g.stack[g.depth - 1].stage = Stage.REROLLED
