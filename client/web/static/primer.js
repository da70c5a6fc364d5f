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
    "The pieces.",
    "B is a Blitzer (fights well), T a Thrower (handles the ball), C a Catcher (fast, weak) and L a Lineman. " +
      "A flat piece has fallen, and a faded one has had its go.",
  ],
];

export const primer = () =>
  h(
    "ul",
    { class: "primer" },
    POINTS.map(([lead, text]) => h("li", {}, h("b", {}, lead), ` ${text}`)),
  );
export const foldedPrimer = () => h("details", { class: "card" }, h("summary", {}, "How Blood Bowl works"), primer());
