// Evaluating the ticked runs against one opponent, under one set of rules.
import { Charts } from "./charts.js";
import { card, field, fill, h, problem, setOptions, setText, warning } from "./dom.js";
import { playersOf, SIZES } from "./lineup.js";
import { recall, remember, remembered } from "./memory.js";
import { standings } from "./results.js";
import { get, send } from "./server.js";

export class CommonGround {
  #against = h("select", { name: "against", onchange: ({ target }) => remember("against", target.value) });
  #size = setOptions(h("select", { name: "size" }), SIZES);
  #games = remembered("games", h("input", { type: "number", min: 2, max: 10000, value: 400, required: true }));
  #button = h("button", { class: "primary" }, "Evaluate on common ground");
  #about = h("p", { class: "quiet" });
  #refusal = h("div");
  #outcome = h("div", { class: "stack", role: "status" });
  #shown = {};
  #names = [];
  #charts;
  #form;

  constructor(signal) {
    const fields = [field("Opponent", this.#against), field("Players a side", this.#size), field("Games a run", this.#games)];
    this.#charts = new Charts(signal);
    this.#form = h("form", { class: "row ground-form", onsubmit: (event) => this.#start(event) }, fields, this.#button);
    this.element = card("Common ground", this.#about, this.#form, this.#refusal, this.#outcome, this.#charts.element);
  }

  #hasChanged(what, value) {
    return this.#shown[what] !== (this.#shown[what] = JSON.stringify(value));
  }

  async #call(body, method) {
    try {
      fill(this.#refusal);
      await this.#report(await send("comparison", body, method));
    } catch (error) {
      fill(this.#refusal, problem(error));
    }
  }

  #start(event) {
    event.preventDefault();
    const size = this.#size.parentElement.hidden ? null : Number(this.#size.value);
    this.#call({ runs: this.#names, against: this.#against.value, size, games: Number(this.#games.value) });
  }

  async #report(state) {
    const isOurs = String(state.runs.toSorted()) === String(this.#names.toSorted());
    this.#button.disabled = state.status === "running";
    if (this.#hasChanged("state", [state, isOurs])) {
      const stop = h("button", { onclick: () => this.#call(undefined, "DELETE") }, "Stop");
      const progress = h("span", { class: "quiet busy" }, `${state.done} of ${state.runs.length} runs evaluated.`);
      fill(
        this.#outcome,
        state.status === "running" && h("p", {}, progress, " ", stop),
        isOurs && state.failure && problem(new Error(state.failure)),
        isOurs && state.standings && [state.warnings.map(warning), standings(state.standings)],
      );
    }
    const curves = (isOurs && state.charts) || [];
    await this.#charts.show(curves.filter(({ lines }) => lines.some(({ x }) => x.length > 1)));
  }

  // `compare` says whether the runs' own latest evaluations can be compared.
  async show(ticked, { runs, bots }, compare) {
    const [first] = ticked;
    const isOneGame = ticked.every(({ game }) => game === first.game);
    this.#names = ticked.map(({ name }) => name);
    this.#form.hidden = !isOneGame;
    this.#about.className = compare || !isOneGame ? "quiet" : "warning";
    const offer = "Each can play the same opponent now, by the same rules. Nothing is written to the runs.";
    const why = compare ? offer : `These runs were not measured against the same thing, so their figures do not compare. ${offer}`;
    setText(this.#about, isOneGame ? why : "These runs play different games, so they have none.");
    const options = playersOf(first.game, runs.filter((run) => run.seats), bots);
    if (this.#hasChanged("options", options)) setOptions(this.#against, options, recall("against") ?? "heuristic");
    if (this.#hasChanged("size", first.size)) this.#size.value = first.size ?? 3;
    [this.#against.parentElement.hidden, this.#size.parentElement.hidden] = [!first.opponent, !first.size];
    await this.#report(await get("comparison"));
  }
}
