// A game that draws itself: its picture, with a button where each legal action would change it.
import { fill, h, problem } from "./dom.js";
import { address, get, request } from "./server.js";

export class Picture {
  #path;
  #image;
  #spots = h("div", { class: "spots" });
  #status = h("div");
  #moves = { wanted: null, shown: null, offered: null };
  #loading = null;

  constructor(path, game, signal) {
    [this.#path, this.#image] = [path, h("img", { alt: game, hidden: true })];
    this.element = h("div", { class: "picture" }, this.#status, h("div", {}, this.#image, this.#spots));
    signal.addEventListener("abort", () => URL.revokeObjectURL(this.#image.src));
  }

  draw(move) {
    this.#moves.wanted = move;
    this.#loading ??= this.#catchUp().finally(() => (this.#loading = null));
  }

  // One request at a time, and always for the newest move.
  async #catchUp() {
    try {
      while (this.#moves.shown !== this.#moves.wanted) {
        const move = this.#moves.wanted;
        const png = await (await request(address(`${this.#path}/picture`, { move }))).blob();
        URL.revokeObjectURL(this.#image.src);
        Object.assign(this.#image, { src: URL.createObjectURL(png), hidden: false });
        this.#image.dataset.move = this.#moves.shown = move;
      }
      fill(this.#status);
    } catch (error) {
      this.#image.hidden = true;
      fill(this.#status, problem(error));
    }
  }

  withdraw() {
    this.#moves.offered = null;
    fill(this.#spots);
  }

  // They are a short cut to the prompt's own buttons, so the game goes on without them.
  async offer(move, choose) {
    this.#moves.offered = move;
    await this.#loading;
    if (this.#moves.offered !== move || this.#image.hidden) return;
    const spots = await get(`${this.#path}/spots`, { move }).catch(() => []);
    const button = (spot) => {
      const [left, top, right, bottom] = spot.box.map((share) => 100 * share);
      const attributes = { tabindex: -1, "aria-label": `Action ${spot.label}`, onclick: () => choose(spot) };
      const element = h("button", attributes, spot.label);
      element.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
      return element;
    };
    if (this.#moves.offered === move) fill(this.#spots, spots.map(button));
  }
}
