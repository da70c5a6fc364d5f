// The account of a game, whole, up to the frame that is shown.
import { card, fill, h } from "./dom.js";

const LATEST_LINES = 2;

function die({ face, sides, value }) {
  const title = face ? "A block die" : `A die with ${sides} sides`;
  return h("span", { class: `die ${face ? "block" : sides === 6 ? "" : "other"}`, title }, face ?? value);
}

export const entry = ({ text, side, kind, dice }) => h("li", { class: kind, "data-side": side }, text, dice.map(die));

function linesOf({ lines, moves, winner }, round, names) {
  if (!moves) return lines ?? [];
  const result = winner < 0 ? "a draw" : `a point for ${names[winner].replace(/^You$/, "you")}`;
  return [{ text: `Round ${round}: ${moves.join(" against ")}, ${result}.`, side: winner, dice: [] }];
}

// If the last thing that a side did ended in a turnover: the roll that failed, unless it was re-rolled, and the turnover.
export function mishap(frames, side) {
  const own = frames.flatMap(({ lines }) => lines ?? []).filter((line) => line.side === side);
  const since = own.slice(own.findLastIndex(({ kind }) => kind === "order") + 1);
  const end = since.findIndex(({ kind }) => kind === "turnover");
  if (end < 0) return [];
  const last = since.slice(0, end).findLast(({ kind }) => kind === "failure" || kind === "reroll");
  return last?.kind === "failure" ? [last, since[end]] : [since[end]];
}

export class Log {
  #names;
  #list = h("ol", { class: "log", tabindex: 0, "aria-label": "The log" });
  #told = []; // the entries of each frame so far
  latest = h("ol", { class: "latest", "aria-hidden": "true" }); // for where the whole log is off the screen

  constructor(names, hasDice) {
    this.#names = names;
    const about = hasDice && h("small", {}, "Tiles show the dice as they were rolled.");
    this.element = card("What happened", about, this.#list);
    this.element.classList.add("grows");
    new ResizeObserver(() => this.#toEnd()).observe(this.#list);
  }

  #toEnd() {
    this.#list.scrollTop = this.#list.scrollHeight;
  }

  show(frames, index) {
    if (this.#told.length === index + 1) return;
    for (const item of this.#told.splice(index + 1).flat()) item.remove();
    for (let i = this.#told.length; i <= index; i++) {
      this.#told.push(linesOf(frames[i], i, this.#names).map(entry));
      this.#list.append(...this.#told[i]);
    }
    const last = [...this.#list.querySelectorAll(`li:nth-last-child(-n + ${LATEST_LINES})`)];
    fill(
      this.latest,
      last.map((item) => item.cloneNode(true)),
    );
    this.#toEnd();
  }
}
