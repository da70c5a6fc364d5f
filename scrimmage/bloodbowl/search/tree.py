"""A tree of choices and their outcomes, to the end of the turn: growing it, and backing its values up."""

from typing import Annotated, NamedTuple

import numpy as np

from scrimmage.compiled.jit import I32, Array, Record, kernel, rule

from ..analysis.paths import explore_action
from ..cloning import copy_game
from ..encoders.offers import NO_PATH, Aim
from ..encoders.plans import lay_choice, take
from ..pending import is_unclear
from ..rewards import enter
from ..rules.dice import combine
from ..state import NOBODY, Game, Prompt
from .outcomes import Figure, Node, unfold

ROOT_EDGES, INNER_EDGES = 12, 4  # the policy's favourites


class Style(NamedTuple):
    """The first three are in the units of the rewards."""

    trust: float  # what a logit of the policy's is worth
    root_doubt: float  # a choice that is so far behind gets 1/e of the simulations
    doubt: float
    depth: float  # the share of a node's worth that comes from beyond it


class Edge(Record):
    aim: Annotated[Aim, Aim.dtype]
    logit: Figure
    gain: Figure  # over its node's other choices, for the side that chooses. 0 until it is tried.
    worth: Figure
    urgency: Figure  # of trying it, and 0 once it has been
    node: I32
    option: I32  # its place among the node's options
    first_outcome: I32
    outcomes: I32


@rule
def _goes_on(root: Game, g: Game) -> bool:
    return g.prompt >= Prompt.TURN and g.current == root.current and g.round == root.round and g.turn == root.turn


@kernel
def plant(games: Array, nodes: Array, noise: np.uint64, pay: Array) -> None:
    games[0].generator = noise
    enter(games[0], nodes[0].ledger, pay)


@kernel
def add_edges(
    games: Array,
    nodes: Array,
    edges: Array,
    count: int,
    places: Array,
    values: Array,
    counts: Array,
    logits: Array,
    aims: Array,
) -> int:
    """Take in what the network makes of some new nodes, spoiling `logits`. Returns the number of edges."""
    side, start = games[0].side, 0
    for i, place in enumerate(places):
        g, node, own = games[place], nodes[place], logits[start : start + counts[i]]
        node.estimate += values[i] if g.side == side else -values[i]
        wanted = ROOT_EDGES if not place else 1 if is_unclear(g) else INNER_EDGES  # the policy alone answers those
        node.first_edge, node.edges = count, min(wanted, counts[i]) * _goes_on(games[0], g)
        for _ in range(node.edges):
            edge, option = edges[count], own.argmax()
            edge.node, edge.option, edge.logit, edge.outcomes = place, option, own[option], 0
            edge.aim.least, edge.aim.action = aims[start + option].least, aims[start + option].action
            edge.aim.path, edge.aim.deed = aims[start + option].path, aims[start + option].deed
            own[option], count = -np.inf, count + 1
        start += counts[i]
    return count


@kernel
def grow(
    games: Array,
    nodes: Array,
    edges: Array,
    count: int,
    limit: int,
    chosen: Array,
    idle: int,
    paths: Array,
    dice: Array,
    pay: Array,
) -> int:
    """Try the chosen edges in turn, until there are `limit` nodes. Returns how many there are."""
    for index in chosen:
        if count >= limit:
            break
        edge, g = edges[index], games[count]
        parent = games[edge.node]
        copy_game(parent, g, True)
        g.generator, nodes[count] = combine(parent.generator, np.uint64(0)), nodes[edge.node]
        if edge.aim.path != NO_PATH:
            explore_action(g, paths[0], edge.aim.least)
        lay_choice(g, edge.aim, paths[0], nodes[count].plan)
        nodes[count].chance, edge.first_outcome = 1.0, count
        edge.outcomes = unfold(games[count:], nodes[count:], take(g, nodes[count].plan), idle, dice, pay)
        for node in nodes[count : count + edge.outcomes]:
            node.estimate, node.edges = node.ledger.total[games[0].side], 0
        count += edge.outcomes
    return count


@rule
def _back_up(node: Node, nodes: Array, own: Array, sign: float, style: Style) -> None:
    """The policy's choice, tilted by what each is found to gain, as in Grill et al. (2020)."""
    node.worth, mass, mean = node.estimate, 0.0, 0.0
    for edge in own:
        edge.gain = edge.worth = 0.0
        for outcome in nodes[edge.first_outcome : edge.first_outcome + edge.outcomes]:
            edge.worth += outcome.chance * outcome.worth
        chance = np.exp(edge.logit - own[0].logit) * (edge.outcomes > 0)
        mass, mean = mass + chance, mean + chance * edge.worth
    if not mass:
        return
    best, mean, mass, gain = -np.inf, mean / mass, 0.0, 0.0
    for edge in own:
        edge.gain = sign * (edge.worth - mean) * (edge.outcomes > 0)
        best = max(best, edge.logit + edge.gain / style.trust)
    for edge in own:
        chance = np.exp(edge.logit + edge.gain / style.trust - best)
        mass, gain = mass + chance, gain + chance * edge.gain
    node.worth += style.depth * (mean + sign * gain / mass - node.estimate)


@rule
def _share_out(node: Node, nodes: Array, own: Array, is_root: bool, style: Style) -> float:
    """Pass a node's weight on. Returns the lead of its best choice, which at the root gets no more than the next."""
    best = second = -np.inf
    for edge in own:
        merit = edge.logit * style.trust + edge.gain
        best, second = max(best, merit), max(second, min(best, merit))
    top, doubt, total = second if is_root else best, style.root_doubt if is_root else style.doubt, 0.0
    for edge in own:
        edge.urgency = np.exp(min(0.0, edge.logit * style.trust + edge.gain - top) / doubt)
        total += edge.urgency
    for edge in own:
        edge.urgency *= node.weight / total
        for outcome in nodes[edge.first_outcome : edge.first_outcome + edge.outcomes]:
            outcome.weight = edge.urgency * outcome.chance * style.depth
        edge.urgency *= edge.outcomes == 0
    return best - second


@kernel
def review(games: Array, nodes: Array, edges: Array, style: Style) -> float:
    """Bring every worth, gain and urgency up to date. Returns by how much the root's best choice leads."""
    for place in range(len(nodes) - 1, -1, -1):
        node, side = nodes[place], games[place].side
        own = edges[node.first_edge : node.first_edge + node.edges]
        _back_up(node, nodes, own, 1.0 if side == games[0].side or side == NOBODY else -1.0, style)
    nodes[0].weight, lead = 1.0, 0.0
    for place in range(len(nodes)):
        node = nodes[place]
        gap = _share_out(node, nodes, edges[node.first_edge : node.first_edge + node.edges], not place, style)
        lead = lead if place else gap
    return lead
