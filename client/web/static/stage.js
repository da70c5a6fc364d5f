// What a replay and a live game both show: the score, the pitch, two hands or a picture, and the log.
import { figure, fill, h, svg } from "./dom.js";
import { Log } from "./log.js";
import { Picture } from "./picture.js";
import { Pitch } from "./pitch.js";

const HANDS = {
  rock: "M14 40 20 20 38 12 54 22 58 42 46 56 24 56ZM20 20 34 32 54 22M34 32 30 56",
  paper: "M18 8H42L54 20V62H18ZM42 8V20H54M26 32H46M26 41H46M26 50H40",
  scissors: "M20 8 43 46M50 8 27 46M30 53A8 8 0 1 1 30 52.9M56 53A8 8 0 1 1 56 52.9",
};

// How long a frame stays when a game is played through, in milliseconds.
export function dwell(frame) {
  if (!frame.players) return 700;
  if (frame.lines.some(({ kind }) => kind === "score")) return 1600;
  return frame.lines.some(({ dice }) => dice.length) ? 650 : frame.lines.length ? 300 : 130;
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

  // `path` is that of a live game, from which one that draws itself gets its pictures.
  constructor(setting, signal, path) {
    const { teams, score, clock } = this.#parts;
    this.#setting = setting;
    this.pitch = setting.game === "bloodbowl" ? new Pitch(setting, signal) : null;
    this.picture = this.pitch || setting.game === "rps" ? null : new Picture(path, setting.game, signal);
    this.log = new Log(setting.names, Boolean(this.pitch));
    this.captions = [this.pitch?.caption, this.log.latest];
    const scene = this.pitch?.drawing ?? this.picture?.element ?? this.#hands;
    this.board = h(
      "section",
      { class: "board" },
      h("div", { class: "scoreboard" }, teams[0], h("div", {}, score, clock), teams[1]),
      h("div", { class: "ground" }, scene, this.#banner, this.#weather),
    );
  }

  show(frames, index) {
    const [frame, { teams, score, clock }] = [frames[index], this.#parts];
    teams.forEach((element, side) => fill(element, team(this.#setting, frame, side)));
    score.textContent = frame.score.map(figure).join(" : ");
    clock.textContent = frame.clock ?? (index ? `After round ${index}` : "Before round 1");
    if (this.pitch) {
      this.pitch.draw(frame);
      fill(this.#weather, frame.weather !== "nice" && `Weather: ${frame.weather}`);
      fill(this.#banner, frame.lines.some(({ kind }) => kind === "score") && "Touchdown!");
    } else if (this.picture) {
      this.picture.draw(index);
    } else {
      fill(
        this.#hands,
        [0, 1].map((side) => hand(frame.moves?.[side], side, frame.winner === side)),
      );
    }
    this.log.show(frames, index);
  }
}
