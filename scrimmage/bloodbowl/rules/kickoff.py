"""The start of the game, the kick, and the kick-off table."""

from scrimmage.compiled.jit import rule

from ..actions import square_at
from ..state import AWAY, HOME, NOBODY, Draw, Game, Place, Prompt, Task, Turn, Weather
from .ball import KICKED, come_down, random_direction
from .dice import draw, pick, roll, roll_2d6
from .flow import ask, schedule
from .incidents import Incident, KickOff, log, log_team, reaches
from .injuries import WITHOUT_ARMOUR, stun
from .pitch import count_in, in_half, is_marked, other, send_to, team
from .turns import start_turn

FAN_FACTOR = 3
INVASION_TARGET = 6


@rule
def roll_weather(g: Game) -> None:
    total = roll_2d6(g)[0]
    if total <= 3:
        g.weather = Weather.SWELTERING_HEAT if total == 2 else Weather.VERY_SUNNY
    elif total >= 11:
        g.weather = Weather.POURING_RAIN if total == 11 else Weather.BLIZZARD
    else:
        g.weather = Weather.NICE
    log_team(g, Incident.WEATHER, NOBODY, g.weather)


@rule
def fame(fans: int, other_fans: int) -> int:
    return 2 if fans >= 2 * other_fans else 1 if fans > other_fans else 0


@rule
def roll_fans(g: Game, side: int) -> int:
    fans = roll_2d6(g)[0] + FAN_FACTOR
    log_team(g, Incident.FANS, side, fans)
    return fans


@rule
def start_game(g: Game) -> None:
    for p in range(2 * g.roster):
        send_to(g, p, Place.RESERVES)
    roll_weather(g)
    home, away = roll_fans(g, HOME), roll_fans(g, AWAY)
    g.teams[HOME].fame, g.teams[AWAY].fame = fame(home, away), fame(away, home)
    ask(g, Prompt.COIN_TOSS, AWAY)


@rule
def toss_coin(g: Game) -> None:
    ask(g, Prompt.KICK_OR_RECEIVE, draw(g, Draw.COIN, 2, 0))
    log_team(g, Incident.COIN_TOSS, g.side)


@rule
def choose_kicker(g: Game, side: int) -> None:
    g.first_kicker = side
    schedule(g, Task.START_HALF, detail=2)
    schedule(g, Task.START_HALF, detail=1)


@rule
def ask_for_setup(g: Game, side: int) -> None:
    g.current = side
    ask(g, Prompt.SETUP, side)


@rule
def is_receivable(g: Game) -> bool:
    return in_half(g, other(g.kicker), g.ball)


@rule
def can_take_high_kick(g: Game, p: int) -> bool:
    return g.players[p].place == Place.PITCH and g.players[p].up != 0 and not is_marked(g, p)


@rule
def riot(g: Game) -> None:
    """Quirk: no turn is added or lost, as each turn overwrites its counter. botbowl crashes below 0; this does not."""
    turn = g.teams[other(g.kicker)].turn
    change = -1 if turn == 7 else 1 if turn == 0 or roll(g, 6) <= 3 else -1
    log_team(g, Incident.RIOT, NOBODY, change)
    for side in (HOME, AWAY):
        g.teams[side].turn = max(0, g.teams[side].turn + change)


@rule
def high_kick(g: Game) -> None:
    if is_receivable(g) and g.at[g.ball] == NOBODY:
        for p in team(g, other(g.kicker)):
            if can_take_high_kick(g, p):
                ask(g, Prompt.HIGH_KICK, other(g.kicker))


@rule
def roll_with_fame(g: Game, side: int) -> int:
    total = roll(g, 3) + g.teams[side].fame
    log_team(g, Incident.CONTEST, side, total)
    return total


@rule
def contest(g: Game) -> tuple[int, int]:
    """Home's lead and away's, on a D3 plus FAME each."""
    home, away = roll_with_fame(g, HOME), roll_with_fame(g, AWAY)
    return home - away, away - home


@rule
def change_weather(g: Game) -> None:
    before = g.weather
    roll_weather(g)
    if before == Weather.NICE and g.weather == Weather.NICE and is_receivable(g):
        g.ball += random_direction(g)
        log_team(g, Incident.GUST, NOBODY, 0, g.ball)


@rule
def throw_rock(g: Game, side: int) -> None:
    fielded = count_in(g, side, Place.PITCH)
    remaining = pick(g, fielded) if fielded else -1
    for p in team(g, side):
        if g.players[p].place == Place.PITCH:
            if remaining == 0:
                log(g, Incident.ROCK, p)
                schedule(g, Task.KNOCK_DOWN, p, detail=WITHOUT_ARMOUR)
            remaining -= 1


@rule
def invade_pitch(g: Game) -> None:
    for p in range(2 * g.roster):
        target = INVASION_TARGET - g.teams[other(g.players[p].side)].fame
        if g.players[p].place == Place.PITCH and reaches(g, Incident.INVASION, p, roll(g, 6), target):
            stun(g, p)


@rule
def kickoff_table(g: Game) -> None:
    result = roll_2d6(g)[0]
    log_team(g, Incident.KICK_OFF, NOBODY, result)
    if result == KickOff.GET_THE_REF:
        for side in (HOME, AWAY):
            g.teams[side].bribes += 1
    elif result == KickOff.RIOT:
        riot(g)
    elif result == KickOff.PERFECT_DEFENCE:
        ask_for_setup(g, g.kicker)
    elif result == KickOff.HIGH_KICK:
        high_kick(g)
    elif result == KickOff.CHEERING_FANS or result == KickOff.BRILLIANT_COACHING:  # both teams have the same staff
        for side, lead in enumerate(contest(g)):
            if lead >= 0:
                g.teams[side].rerolls += 1
                log_team(g, Incident.EXTRA_REROLL, side)
    elif result == KickOff.CHANGING_WEATHER:
        change_weather(g)
    elif result == KickOff.QUICK_SNAP:
        start_turn(g, other(g.kicker), Turn.QUICK_SNAP)
    elif result == KickOff.BLITZ:
        start_turn(g, g.kicker, Turn.BLITZ)
    elif result == KickOff.THROW_A_ROCK:
        for side, lead in enumerate(contest(g)):
            if lead <= 0:
                throw_rock(g, side)
    else:
        invade_pitch(g)


@rule
def kick(g: Game, square: int) -> None:
    g.ball, g.in_air = square, True
    direction = random_direction(g)
    squares = roll(g, 3 if g.size == 3 or g.size == 5 else 6)
    for _ in range(0 if g.size == 1 else squares):
        if is_receivable(g):
            g.ball += direction
    log_team(g, Incident.KICK, g.kicker, 0, g.ball)
    schedule(g, Task.LAND_KICK)
    kickoff_table(g)


@rule
def land_kick(g: Game) -> None:
    if is_receivable(g):
        g.in_air = False
        come_down(g, KICKED)
    else:
        schedule(g, Task.TOUCHBACK)


@rule
def touchback(g: Game) -> None:
    """Quirk: with nobody standing, the ball goes to a random square of the half."""
    side = other(g.kicker)
    for p in team(g, side):
        if g.players[p].place == Place.PITCH and g.players[p].up:
            ask(g, Prompt.TOUCHBACK, side)
            return
    columns = g.width // 2 - 1
    y, x = divmod(pick(g, columns * (g.height - 2)), columns)
    g.ball, g.in_air = square_at(x + (g.width // 2 if side == HOME else 1), y + 1), False
    log_team(g, Incident.STRAY_TOUCHBACK, side, 0, g.ball)
