// The pitch as a drawing: players, the ball, the squares on offer and an agent's options. It knows no rules.
import { fill, h, svg } from "./dom.js";

const CELL = 40;
const CROP = 0.3; // of the crowd's squares
const MAX_CELL_PIXELS = 110;
const ODDS_PIXELS = 12; // the least height of the numbers on squares
const TEAMS = ["Blue", "Red"];
const narrow = matchMedia("(max-width: 700px)");

const risk = (chance) => (chance === 1 ? "safe" : chance >= 0.66 ? "fair" : "risky");
const odds = (chance) => (chance > 0 && chance < 0.005 ? "<1" : Math.min(99, Math.round(100 * chance)));

// From one of some points, which are in reading order, the index of the one that an arrow key leads to.
function neighbour(points, from, key) {
  const [x, y] = points[from];
  if (key === "ArrowLeft" || key === "ArrowRight") return from + (key === "ArrowLeft" ? -1 : 1);
  const ahead = points.filter(([, other]) => (key === "ArrowUp" ? other < y : other > y));
  const cost = ([across, down]) => 2 * Math.abs(across - x) + Math.abs(down - y);
  return points.indexOf(ahead.sort((a, b) => cost(a) - cost(b))[0]);
}

export class Pitch {
  #setting;
  #layers = {};
  #pieces = [];
  #ball;
  #armed = null; // the offer that a finger has touched once
  #shown = { frame: null, offers: [[], null, -1], options: [] };

  constructor(setting, signal) {
    this.#setting = setting;
    this.drawing = svg("svg", { class: "pitch", role: "group", "aria-label": "The pitch" });
    this.caption = h("p", { class: "caption", "aria-live": "polite" });
    this.#build();
    narrow.addEventListener("change", () => this.#rebuild(), { signal });
    new ResizeObserver(() => this.#fitOdds()).observe(this.drawing);
  }

  // However small the squares are, their numbers stay legible. The percent sign goes when there is no room for it.
  #fitOdds() {
    const size = Math.min(0.7 * CELL, Math.max(12, ODDS_PIXELS / (this.drawing.getScreenCTM()?.a || 1)));
    this.drawing.style.setProperty("--odds", `${size}px`);
    this.drawing.classList.toggle("dense", size > 0.4 * CELL);
  }

  // On a phone a long pitch stands upright.
  get #upright() {
    return narrow.matches && this.#setting.width > 8;
  }

  #centre([x, y]) {
    return (this.#upright ? [y, x] : [x, y]).map((value) => (value + 0.5) * CELL);
  }

  #box(x, y, across, down, attributes, inset = 0) {
    const [left, top] = this.#centre([x - 0.5, y - 0.5]).map((value) => value + inset);
    const [width, height] = (this.#upright ? [down, across] : [across, down]).map((value) => value * CELL - 2 * inset);
    return svg("rect", { x: left, y: top, width, height, ...attributes });
  }

  #text(at, text, attributes, lower = 0) {
    const [x, y] = this.#centre(at);
    return svg("text", { x, y: y + lower, ...attributes }, text);
  }

  #field() {
    const { width, height } = this.#setting;
    const parts = [this.#box(1, 1, width - 2, height - 2, { class: "grass" })];
    for (let x = 1; x < width - 1; x++) {
      for (let y = 2 - (x % 2); y < height - 1; y += 2) parts.push(this.#box(x, y, 1, 1, { class: "mown" }));
    }
    [1, width - 2].forEach((x, side) => {
      const middle = [x, (height - 1) / 2];
      const transform = this.#upright ? null : `rotate(${side ? 90 : -90} ${this.#centre(middle).join(" ")})`;
      parts.push(this.#box(x, 1, 1, height - 2, { class: `zone zone-${side}` }));
      const lettering = { class: "zone-name", transform, "font-size": Math.min(20, 3 * (height - 2)) };
      parts.push(this.#text(middle, `${TEAMS[side]} scores here`.toUpperCase(), lettering));
    });
    for (const across of [1, width / 2 - 1, width - 3, width - 2]) {
      parts.push(this.#box(1, 1, across, height - 2, { class: "chalk" }));
    }
    return parts;
  }

  #piece({ side, label }, index) {
    const describe = () => this.#describe(index);
    const parts = [svg("ellipse", { rx: 17, ry: 17 }), svg("text", {}, label)];
    return svg("g", { "data-side": side, onpointerenter: describe, onpointerleave: () => this.#point(null) }, parts);
  }

  #describe(index) {
    const [{ name, about }, [, , state, used]] = [this.#setting.pieces[index], this.#shown.frame.players[index]];
    const condition = state !== "up" ? `, ${state}` : used ? ", has had his go" : "";
    fill(this.caption, h("b", {}, name), `${condition}. ${about}`);
  }

  #build() {
    const { width, height, pieces } = this.#setting;
    const [across, down] = (this.#upright ? [height, width] : [width, height]).map((cells) => cells - 2 * CROP);
    this.drawing.setAttribute("viewBox", [CROP, CROP, across, down].map((cells) => cells * CELL).join(" "));
    this.drawing.style.maxWidth = `${across * MAX_CELL_PIXELS}px`;
    this.drawing.style.setProperty("--rows", down);
    this.#pieces = pieces.map((piece, index) => this.#piece(piece, index));
    this.#ball = svg(
      "g",
      {},
      svg("path", { d: "M-12 0Q0-15 12 0Q0 15-12 0Z" }),
      svg("path", { d: "M-5 0H5M-2-2V2M2-2V2" }),
    );
    for (const name of ["shades", "trail", "labels", "options", "targets"])
      this.#layers[name] = svg("g", { class: name });
    const { shades, trail, labels, options, targets } = this.#layers;
    fill(this.drawing, this.#field(), shades, trail, this.#pieces, this.#ball, labels, options, targets);
  }

  #rebuild() {
    const { frame, offers, options } = this.#shown;
    this.#build();
    if (frame) this.draw(frame);
    this.offer(...offers);
    this.mark(options);
  }

  #place(element, at, aside = 0) {
    const [x, y] = this.#centre(at);
    element.style.transform = `translate(${x + aside}px, ${y - aside}px)`;
  }

  draw(frame) {
    this.#shown.frame = frame;
    frame.players.forEach(([x, y, state, used], index) => {
      const piece = this.#pieces[index];
      const holds = String(frame.ball) === `${x},${y},held`;
      const looks =
        x < 0 ? ["off"] : [state, used ? "used" : "", index === frame.active ? "active" : "", holds ? "carrier" : ""];
      piece.setAttribute("class", ["piece", ...looks].join(" "));
      piece.firstChild.setAttribute("ry", state === "up" ? 17 : 10);
      piece.lastChild.textContent = state === "stunned" ? "zzz" : this.#setting.pieces[index].label;
      if (x >= 0) this.#place(piece, [x, y]);
    });
    const [x, y, state] = frame.ball ?? [];
    this.#ball.setAttribute("class", `ball ${!frame.ball ? "off" : state === "in the air" ? "flying" : state}`);
    if (frame.ball) this.#place(this.#ball, [x, y], state === "held" ? 13 : 0);
  }

  #point(offer, suffix = "") {
    const points = offer?.trail?.map((at) => this.#centre(at).join(",")).join(" ");
    const end = offer && svg("circle", { cx: this.#centre(offer.at)[0], cy: this.#centre(offer.at)[1], r: 19 });
    fill(this.#layers.trail, points && svg("polyline", { points }), end);
    if (offer?.modes) this.#describe(offer.piece);
    else fill(this.caption, offer && [h("b", {}, offer.label), suffix]);
  }

  // A finger cannot hover, so its first touch shows the way and the odds, and its second chooses.
  #target(offer, choose) {
    let isFinger = false;
    const onclick = () => {
      if (offer.kind === "refusal") this.#point(offer);
      if (!isFinger || !offer.trail || this.#armed === offer) return choose(offer);
      this.#armed = offer;
      this.#point(offer, ". Tap again to do it.");
    };
    return this.#box(...offer.at, 1, 1, {
      role: "button",
      tabindex: -1,
      "aria-label": offer.label,
      "data-kind": offer.kind,
      onclick,
      onpointerdown: ({ pointerType }) => (isFinger = pointerType === "touch"),
      onkeydown: (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), choose(offer)),
      onfocus: ({ target }) => target.matches(":focus-visible") && this.#point(offer),
      onpointerenter: ({ pointerType }) => pointerType === "touch" || this.#point(offer),
      onpointerleave: ({ pointerType }) => pointerType === "touch" || this.#point(null),
    });
  }

  // The squares are one stop for the Tab key, and the arrow keys move among them.
  #offerTargets(offers, choose, selected) {
    const centre = ({ at }) => this.#centre(at);
    const sorted = offers.toSorted((a, b) => centre(a)[1] - centre(b)[1] || centre(a)[0] - centre(b)[0]);
    const [points, targets] = [sorted.map(centre), sorted.map((offer) => this.#target(offer, choose))];
    targets.forEach((target, i) =>
      target.addEventListener("keydown", (event) => {
        if (!event.key.startsWith("Arrow")) return;
        event.preventDefault();
        const next = targets[neighbour(points, i, event.key)] ?? target;
        [target.tabIndex, next.tabIndex] = [-1, 0];
        next.focus();
      }),
    );
    const { players, active, ball } = this.#shown.frame;
    const [x, y] = players[selected] ?? players[active] ?? ball ?? [this.#setting.width / 2, this.#setting.height / 2];
    const distances = sorted.map(({ at, kind }) => (kind === "refusal" ? Infinity : Math.hypot(at[0] - x, at[1] - y)));
    targets[distances.indexOf(Math.min(...distances))]?.setAttribute("tabindex", 0);
    fill(this.#layers.targets, targets);
  }

  // The square at which the keyboard enters the pitch.
  get entrance() {
    return this.#layers.targets.querySelector("[tabindex='0']:not([data-kind=refusal])");
  }

  // Highlight squares, and call `choose` with the one that is chosen. `selected` is a piece to single out.
  offer(offers, choose, selected = -1) {
    this.#shown.offers = [offers, choose, selected];
    this.#pieces.forEach((piece, index) => piece.toggleAttribute("data-selected", index === selected));
    const shade = ({ at, kind, chance }) =>
      this.#box(
        ...at,
        1,
        1,
        { class: `${kind} ${kind === "move" ? risk(chance) : ""}`, rx: 6 },
        kind === "move" ? 2 : 0.5,
      );
    const { players, ball } = this.#shown.frame;
    const taken = new Set([...players, ball ?? []].map((thing) => String(thing.slice(0, 2))));
    const label = ({ at, chance }) =>
      this.#text(at, [String(odds(chance)), svg("tspan", {}, "%")], {}, taken.has(String(at)) ? 14 : 0);
    fill(this.#layers.shades, offers.filter(({ kind }) => kind !== "refusal").map(shade));
    fill(this.#layers.labels, offers.filter(({ chance }) => chance < 1).map(label));
    this.#offerTargets(offers, choose, selected);
    this.#point(null);
  }

  // On a small screen, scroll the player who acts, or else the squares on offer, out from under `cover`.
  reveal(cover) {
    const [offers, player] = [this.#layers.shades, this.drawing.querySelector(".piece[data-selected], .piece.active")];
    const [box, limit] = [(player ?? offers).getBoundingClientRect(), cover.getBoundingClientRect()];
    if (!offers.children.length || !limit.height) return;
    const margin = player ? 2 * box.height : 4;
    scrollBy(0, Math.min(box.top - margin, Math.max(0, box.bottom + margin - limit.top)));
  }

  // Letter the squares of an agent's options, the likeliest on top.
  mark(options) {
    this.#shown.options = options;
    const marks = options
      .filter(({ at }) => at)
      .map(({ at, letter }) => {
        const mark = svg("g", {}, svg("circle", { r: 9 }), svg("text", {}, letter));
        this.#place(mark, at, -11);
        return [this.#box(...at, 1, 1, { rx: 6 }, 1), mark];
      });
    fill(this.#layers.options, marks.reverse());
  }
}
