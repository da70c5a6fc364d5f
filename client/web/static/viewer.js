// Watching a replay: play, pause, step and scrub, what a learned agent thinks, and saving a GIF.
import { card, field, figure, fill, h, percent, problem, setOptions, svg, warning } from "./dom.js";
import { remembered } from "./memory.js";
import { foldedPrimer } from "./primer.js";
import { address, get, request } from "./server.js";
import { dwell, Stage } from "./stage.js";

const SPEEDS = [
  [0.5, "½×"],
  [1, "1×"],
  [2, "2×"],
  [5, "5×"],
];
const ICONS = {
  Play: "M6 3 17 10 6 17Z",
  Pause: "M5 4H9V16H5ZM12 4H16V16H12Z",
  "Step back": "M4 4H6V16H4ZM16 4 7 10 16 16Z",
  "Step forward": "M14 4H16V16H14ZM4 4 13 10 4 16Z",
};

function labelled(button, name) {
  Object.assign(button, { title: name, ariaLabel: name });
  return fill(button, svg("svg", { viewBox: "0 0 20 20" }, svg("path", { d: ICONS[name] })));
}

function option({ letter, at, label, chance, played }) {
  const text = h("span", {}, label, played && h("em", {}, " (played)"));
  const element = h("li", {}, h("i", { class: at ? "letter" : "" }, at && letter), text, h("b", {}, percent(chance)));
  element.style.setProperty("--share", percent(chance));
  return element;
}

class Thoughts {
  #body = h("div", { class: "thoughts" }, h("p", { class: "quiet busy" }, "Asking the agent."));
  #insights = null;

  constructor(name, names, pitch, onReady) {
    Object.assign(this, { names, pitch, element: card("What the agent thinks", this.#body) });
    get("insights", { name }).then(
      (insights) => ((this.#insights = insights), onReady()),
      (error) => fill(this.#body, problem(error)),
    );
  }

  show(frame, index) {
    if (!this.#insights) return;
    const [opinion, note] = [this.#insights.opinions[index], this.#insights.notes[frame.side]];
    const options = opinion?.options.map((option, i) => ({ ...option, letter: "abcde"[i] })) ?? [];
    const likely = options.filter(({ chance, played }, i) => i === 0 || played || chance >= 0.005);
    this.pitch.mark(likely);
    const name = h("b", { class: `side-${frame.side}` }, this.names[frame.side]);
    const value = opinion && h("b", { class: "value" }, opinion.value.toFixed(2));
    fill(
      this.#body,
      opinion
        ? [
            h("p", {}, name, " expects a reward of ", value, " from here. Its next move:"),
            h("ol", {}, likely.map(option)),
          ]
        : h("p", { class: "quiet" }, "No learned agent has a choice to make at this move."),
      note && h("small", {}, note),
    );
  }
}

function exporter(name, last, current) {
  const [start, end] = [0, last].map((value) =>
    h("input", { type: "number", min: 0, max: last, value, required: true }),
  );
  const [button, status] = [h("button", {}, "Save"), h("div", { role: "status" })];
  async function onsubmit(event) {
    event.preventDefault();
    button.disabled = true;
    fill(status, h("p", { class: "quiet busy" }, "Drawing."));
    try {
      const image = await (await request(address("replay.gif", { name, start: start.value, end: end.value }))).blob();
      const href = URL.createObjectURL(image);
      h("a", {
        href,
        download: name
          .split("/")
          .pop()
          .replace(/\.json$/, ".gif"),
      }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      fill(status);
    } catch (error) {
      fill(status, problem(error));
    }
    button.disabled = false;
  }
  const ontoggle = () => (start.value = current() < last ? current() : 0);
  const form = h("form", { class: "row", onsubmit }, field("From move", start), field("To move", end), button);
  return h("details", { class: "card", ontoggle }, h("summary", {}, "Save as a GIF"), form, status);
}

// Above the slider: a button for each touchdown and turnover, which goes to it.
function marks(frames, seek) {
  const mark = ({ kind, side, text }, move) => {
    const label = `Move ${move}. ${text}`;
    const looks = { class: `mark ${kind} side-${side}`, title: label, "aria-label": label };
    const element = h("button", { ...looks, tabindex: kind === "score" ? 0 : -1, onclick: () => seek(move) });
    element.style.left = `${(100 * move) / (frames.length - 1)}%`;
    return element;
  };
  return frames.map(({ lines = [] }, move) =>
    lines.filter(({ kind }) => kind === "score" || kind === "turnover").map((line) => mark(line, move)),
  );
}

// A game that draws itself is shown as the GIF of its own renderer.
async function animation(root, name, { game, names }, score, warnings, signal) {
  const title = names.map((player, seat) => `${player} (return ${figure(score[seat])})`).join(" against ");
  const view = h("div", { class: "stack" }, h("p", { class: "quiet busy" }, "Drawing."));
  fill(root, card(title, h("p", { class: "quiet" }, game), warnings, view));
  try {
    const src = URL.createObjectURL(await (await request(address("replay.gif", { name }))).blob());
    signal.addEventListener("abort", () => URL.revokeObjectURL(src));
    const download = name.split("/").pop().replace(/json$/, "gif");
    const save = h("p", {}, h("a", { class: "button", href: src, download }, "Save the GIF"));
    fill(view, h("img", { class: "animation", src, alt: `${game}, played by ${names.join(" and ")}` }), save);
  } catch (error) {
    fill(view, problem(error));
  }
}

export async function viewer(root, query, signal) {
  const name = query.get("name") ?? "";
  fill(root, h("p", { class: "quiet busy" }, "Opening the replay."));
  const { setting, frames, learned, truncated, score } = await get("replay", { name });
  if (signal.aborted) return;
  const warnings = (history.state?.warnings ?? []).map(warning); // of the match that has just been played
  if (!frames) return animation(root, name, setting, score, warnings, signal);
  const [stage, last] = [new Stage(setting, signal), frames.length - 1];
  const thoughts = learned && new Thoughts(name, setting.names, stage.pitch, () => show(index));
  let [index, timer] = [0, null];

  const toggle = h("button", { class: "icon primary", onclick: () => (timer ? pause() : resume()) });
  const slider = h("input", {
    type: "range",
    min: 0,
    max: last,
    "aria-label": "Move",
    oninput: () => seek(+slider.value),
  });
  const place = h("span", { class: "place" });
  const speed = remembered("speed", setOptions(h("select", { "aria-label": "Speed" }), SPEEDS, 1));
  const stepper = (label, by) => labelled(h("button", { class: "icon", onclick: () => seek(index + by) }), label);

  function show(move) {
    slider.value = index = Math.max(0, Math.min(last, move));
    place.textContent = `${index} of ${last}${truncated ? ", cut off" : ""}`;
    stage.show(frames, index);
    if (thoughts) thoughts.show(frames[index], index);
  }

  function pause() {
    clearTimeout(timer);
    timer = null;
    labelled(toggle, "Play");
  }

  function advance() {
    show(index + 1);
    if (index === last) pause();
    else timer = setTimeout(advance, dwell(frames[index]) / speed.value);
  }

  function resume() {
    labelled(toggle, "Pause");
    if (index === last) index = -1;
    advance();
  }

  function seek(move) {
    pause();
    show(move);
  }

  function onkeydown(event) {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.altKey || event.metaKey) return;
    if (by && !event.target.matches("input, select")) seek(index + by);
    else if (event.key === " " && event.target.matches("body, .controls .icon, .controls input")) {
      event.preventDefault();
      toggle.focus();
      toggle.click();
    }
  }

  addEventListener("keydown", onkeydown, { signal });
  signal.addEventListener("abort", pause);
  const controls = h(
    "div",
    { class: "controls" },
    stepper("Step back", -1),
    toggle,
    stepper("Step forward", 1),
    h("div", { class: "track" }, h("div", { class: "marks" }, marks(frames, seek)), slider),
    place,
    speed,
  );
  const extras = stage.pitch && [exporter(name, last, () => index), foldedPrimer()];
  const side = h("aside", {}, warnings, thoughts?.element, stage.log.element, extras);
  fill(
    root,
    h("div", { class: "arena watching" }, stage.board, h("div", { class: "dock" }, stage.captions, controls), side),
  );
  seek(0);
  if (!matchMedia("(prefers-reduced-motion: reduce)").matches) resume();
}
