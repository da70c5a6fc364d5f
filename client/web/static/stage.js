// What a replay and a live game both show: the score, the pitch or the two hands, and the log.
import { card, fill, h, svg } from "./dom.js";
import { Pitch } from "./pitch.js";

const LOG_LINES = 150;
const HANDS = {
  rock: "M14 40 20 20 38 12 54 22 58 42 46 56 24 56ZM20 20 34 32 54 22M34 32 30 56",
  paper: "M18 8H42L54 20V62H18ZM42 8V20H54M26 32H46M26 41H46M26 50H40",
  scissors: "M20 8 43 46M50 8 27 46M30 53A8 8 0 1 1 30 52.9M56 53A8 8 0 1 1 56 52.9",
};

// How long a frame stays when a game is played through, in milliseconds.
export function dwell(frame) {
  if (!frame.lines) return 700;
  if (frame.lines.some(({ kind }) => kind === "score")) return 1600;
  return frame.lines.some(({ dice }) => dice.length) ? 650 : frame.lines.length ? 300 : 130;
}

function die({ face, sides, value }) {
  const title = face ? "A block die" : `A die with ${sides} sides`;
  return h("span", { class: `die ${face ? "block" : sides === 6 ? "" : "other"}`, title }, face ?? value);
}

function entries(frame, number, names) {
  if (!frame.lines) {
    const result = frame.winner < 0 ? "a draw" : `a point for ${names[frame.winner].replace(/^You$/, "you")}`;
    const text = `Round ${number}: ${frame.moves?.join(" against ")}, ${result}.`;
    return frame.moves ? [h("li", { "data-side": frame.winner }, text)] : [];
  }
  return frame.lines.map(({ text, side, kind, dice }) =>
    h("li", { class: kind, "data-side": side }, text, dice.map(die)),
  );
}

function hand(move, side, isWinner) {
  const drawing = svg("svg", { viewBox: "0 0 70 70", "aria-hidden": true }, move && svg("path", { d: HANDS[move] }));
  return h(
    "figure",
    { class: `side-${side} ${isWinner ? "winner" : ""}` },
    drawing,
    h("figcaption", {}, move ?? "ready"),
  );
}

function team(setting, frame, side) {
  const title = h("b", { class: `side-${side}` }, setting.names[side]);
  if (!frame.players) return [title];
  const hurt = frame.players.filter(
    ([x, , state], i) => setting.pieces[i].side === side && x < 0 && state !== "in reserve",
  );
  const rerolls = `${frame.rerolls[side]} re-roll${frame.rerolls[side] === 1 ? "" : "s"}`;
  const facts = [["Blue", "Red"][side], rerolls, hurt.length > 0 && `${hurt.length} out`].filter(Boolean);
  return [title, h("small", { title: hurt.map(([, , state]) => state).join(", ") }, facts.join(" · "))];
}

export class Stage {
  #setting;
  #parts = { teams: [h("div"), h("div")], score: h("b", { class: "score" }), clock: h("small", { class: "clock" }) };
  #hands = h("div", { class: "hands" });
  #banner = h("div", { class: "banner" });
  #weather = h("small", { class: "weather" });
  #log = h("ol", { class: "log" });

  constructor(setting, signal) {
    const { teams, score, clock } = this.#parts;
    this.#setting = setting;
    this.pitch = setting.game === "bloodbowl" ? new Pitch(setting, signal) : null;
    this.caption = this.pitch?.caption;
    this.board = h(
      "section",
      { class: "board" },
      h("div", { class: "scoreboard" }, teams[0], h("div", {}, score, clock), teams[1]),
      h("div", { class: "ground" }, this.pitch?.drawing ?? this.#hands, this.#banner, this.#weather),
    );
    this.log = card(
      "What happened",
      this.pitch && h("small", {}, "Tiles show the dice as they were rolled."),
      this.#log,
    );
    this.log.classList.add("grows");
    new ResizeObserver(() => (this.#log.scrollTop = this.#log.scrollHeight)).observe(this.#log);
  }

  show(frames, index) {
    const [frame, { teams, score, clock }] = [frames[index], this.#parts];
    teams.forEach((element, side) => fill(element, team(this.#setting, frame, side)));
    score.textContent = frame.score.join(" : ");
    clock.textContent = frame.clock ?? (index ? `After round ${index}` : "Before round 1");
    if (this.pitch) {
      this.pitch.draw(frame);
      fill(this.#weather, frame.weather !== "nice" && `Weather: ${frame.weather}`);
      fill(this.#banner, frame.lines.some(({ kind }) => kind === "score") && "Touchdown!");
    } else {
      fill(
        this.#hands,
        [0, 1].map((side) => hand(frame.moves?.[side], side, frame.winner === side)),
      );
    }
    const lines = [];
    for (let i = index; i >= 0 && lines.length < LOG_LINES; i--)
      lines.unshift(...entries(frames[i], i, this.#setting.names));
    fill(this.#log, lines.length ? lines : h("li", { class: "quiet" }, "Nothing yet."));
    this.#log.scrollTop = this.#log.scrollHeight;
  }
}
