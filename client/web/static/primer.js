// Blood Bowl for someone who has never seen it.
import { h } from "./dom.js";

const POINTS = [
  [
    "Score.",
    "Carry the ball into the end zone of your colour. The most touchdowns after two halves of eight turns wins.",
  ],
  [
    "Move.",
    "In your turn each of your players may act once. Choose one, then a square. Stepping on the ball picks it up.",
  ],
  [
    "Mind the odds.",
    "Picking up the ball, leaving an opponent's side (a dodge) and running up to two extra squares (a sprint) " +
      "each take a dice roll. A square's number is the chance of getting there.",
  ],
  [
    "Do safe things first.",
    "If your player falls or loses the ball, your whole turn ends: a turnover. " +
      "A few times a half, and once a turn, you may spend a re-roll to try again.",
  ],
  [
    "Hit.",
    "Block an opponent next to you to push him or knock him down. Once a turn a player may blitz: run, then block. " +
      "Team-mates next to the opponent improve the odds.",
  ],
  [
    "Pass and hand off.",
    "Once a turn the carrier may run and then throw the ball, and once a turn he may run and hand it to a team-mate " +
      "next to him. Either needs a catch, and the turn ends if no team-mate is left holding the ball.",
  ],
  [
    "Foul.",
    "Once a turn a player may run up to a fallen opponent and kick him. On a double the referee sends him off, " +
      "and the turn ends.",
  ],
  [
    "Say so first.",
    "Blitz, Pass, Hand off and Foul must be chosen before the player's first step. " +
      "That step spends it for the turn, whether or not he goes through with it.",
  ],
  [
    "The pieces.",
    "B is a Blitzer (fights well), T a Thrower (handles the ball), C a Catcher (fast, weak) and L a Lineman. " +
      "A flat piece has fallen, and a faded one has had its go.",
  ],
  ["By keyboard.", "The arrow keys move among the squares on offer, Enter chooses one, and Tab leads to the buttons."],
];

export const primer = () =>
  h(
    "ul",
    { class: "primer" },
    POINTS.map(([lead, text]) => h("li", {}, h("b", {}, lead), ` ${text}`)),
  );
export const foldedPrimer = () => h("details", { class: "card" }, h("summary", {}, "How Blood Bowl works"), primer());
