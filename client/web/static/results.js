// Results in words and tables. Each comes with what it was measured against.
import { colourAt } from "./charts.js";
import { card, count, figure, fill, gameName, h, link, percent, problem, setText, warning } from "./dom.js";
import { get } from "./server.js";

const capital = (text) => text[0].toUpperCase() + text.slice(1);

export const headline = (last) =>
  `${last.wins == null ? `return ${figure(last.mean_return)}` : `wins ${percent(last.win_rate)}`} ${last.caption}`;

function sentence(last, points) {
  const [scored, conceded] = [last[points], last[`${points}_against`]];
  const result =
    last.wins == null
      ? `A mean return of ${figure(last.mean_return)} over ${count(last.games)} episodes`
      : `Won ${count(last.wins)}, drew ${count(last.draws)} and lost ${count(last.losses)}`;
  return [
    `${result} ${last.caption}, at step ${count(last.steps)}`,
    scored != null && conceded != null && `with ${scored.toFixed(1)} ${points} a game to ${conceded.toFixed(1)}`,
    last.temperature && `at temperature ${last.temperature}`,
    last.copies > 0 && `though ${count(last.copies)} of them only repeat another`,
  ]
    .filter(Boolean)
    .join(", ");
}

function swatch(place) {
  const element = h("span", { class: "swatch" });
  element.style.background = colourAt(place);
  return element;
}

function standing({ label, colour, share, value, interval, seeds, games, steps }) {
  const show = share ? percent : figure;
  const spread = interval && `95% interval over ${seeds > 1 ? "seeds" : "games"}: ${interval.map(show).join(" to ")}`;
  const when = `at step ${[...new Set(steps)].map(count).join(" to ")}`;
  const basis = `${seeds > 1 ? `${seeds} seeds, ` : ""}${count(games)} games, ${when}`;
  return h(
    "tr",
    {},
    h("th", { scope: "row" }, swatch(colour), label, h("small", {}, basis)),
    h("td", {}, h("b", {}, `${share ? "Wins" : "Return"} ${show(value)}`), spread && h("small", {}, spread)),
  );
}

// A table for each thing that was measured against, with the best first.
export const standings = (rows) =>
  [...new Set(rows.map(({ caption }) => caption))].map((caption) => {
    const own = rows.filter((row) => row.caption === caption).sort((a, b) => b.value - a.value);
    return h("table", { class: "standings" }, h("caption", {}, capital(caption)), h("tbody", {}, own.map(standing)));
  });

// It is updated in place, so it stays open, scrolled and selected while its run trains.
export class RunCard {
  #name;
  #content = "";
  #swatch = swatch(0);
  #facts = h("p", { class: "quiet" });
  #results = h("div", { class: "stack" });
  #settings = h("pre", { tabindex: 0 });
  #play;
  #details;

  constructor(name) {
    this.#name = name;
    this.#play = h("a", { class: "button", href: link("play", { run: name }) }, "Play against it");
    this.#details = h("details", { ontoggle: () => this.#load() }, h("summary", {}, "Settings"), this.#settings);
    const watch = h("a", { class: "button", href: link("replays", { run: name }) }, "Watch its games");
    const links = h("p", { class: "row" }, watch, this.#play);
    this.element = card([this.#swatch, name], this.#facts, this.#results, links, this.#details);
  }

  async #load() {
    if (!this.#details.open) return;
    const run = await get("run", { name: this.#name }).catch((error) => ({ damage: error.message }));
    if (run.damage) fill(this.#settings, problem(new Error(run.damage)));
    else setText(this.#settings, run.settings);
  }

  show(run, place) {
    const trains = run.opponent ? `. It is set to train against ${run.opponent}` : "";
    setText(this.#facts, `${gameName(run)}${trains}. ${count(run.games)} ${run.opponent ? "games" : "episodes"} so far.`);
    this.#swatch.style.background = colourAt(place);
    this.#play.hidden = !run.seats;
    this.#load();
    if (this.#content === (this.#content = JSON.stringify([run.evaluations, run.warnings]))) return;
    const told = run.evaluations.length ? run.evaluations.map((last) => sentence(last, run.points)) : ["None yet"];
    const lead = (i) => h("b", {}, i ? "Also. " : "Latest evaluation. ");
    fill(
      this.#results,
      run.warnings.map(warning),
      told.map((text, i) => h("p", { class: "evaluation" }, lead(i), `${text}.`)),
    );
  }
}
