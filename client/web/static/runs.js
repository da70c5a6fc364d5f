// The list of runs, and the live results of those that are ticked.
import { Charts } from "./charts.js";
import { arrange, card, fill, h, link, problem, setText } from "./dom.js";
import { CommonGround } from "./ground.js";
import { recall, remember } from "./memory.js";
import { RunCard, standings } from "./results.js";
import { RunList, siblings } from "./runlist.js";
import { get, sleep } from "./server.js";

const POLL_MILLISECONDS = 1500;
const MAX_TICKED = 100;
const EVALUATIONS =
  "Seeded games in which nothing is learned. Runs that differ only in their seed are one line, and its band is the " +
  "95% interval over seeds. A single run's band is over games.";
const TRAINING =
  "Counted as they end. They include exploration and lag behind the policy, so they are no measure of its strength.";

const welcome = ({ folder, command }) =>
  card(
    "No runs yet",
    h("p", {}, "Runs in ", h("code", {}, folder), " appear here as they train. Start one in another terminal:"),
    h("pre", { class: "command" }, command),
    h(
      "p",
      {},
      "Meanwhile, ",
      h("a", { href: "#/play" }, "play against the champion"),
      " or ",
      h("a", { href: "#/replays" }, "watch it play"),
      ".",
    ),
  );

// The right-hand side. What is on it is asked for again only when a ticked run has changed.
class Results {
  element = h("div", { class: "stack" });
  #cards = new Map();
  #tables = h("div");
  #about = h("p", { class: "quiet" });
  #hint = card("Evaluations", h("p", { class: "quiet" }, "Tick a run to see its results, and more to compare them."));
  #known = { stamp: null, charts: null };

  constructor(signal) {
    Object.assign(this, { signal, evaluation: new Charts(signal), training: new Charts(signal) });
    this.ground = new CommonGround(signal);
    this.evaluations = card("Evaluations", this.#about, this.evaluation.element, this.#tables);
    this.games = card("Training games", h("p", { class: "quiet" }, TRAINING), this.training.element);
    [this.evaluations.id, this.games.id, this.ground.element.id] = ["evaluations", "training", "ground"];
  }

  #card(run, families) {
    if (!this.#cards.has(run.name)) this.#cards.set(run.name, new RunCard(run.name));
    this.#cards.get(run.name).show(run, Math.max(0, families.findIndex((names) => names.includes(run.name))));
    return this.#cards.get(run.name).element;
  }

  async show(ticked, listing) {
    if (!ticked.length) return arrange(this.element, [this.#hint]);
    const stamp = JSON.stringify(ticked.map(({ name, changed }) => [name, changed]));
    if (stamp !== this.#known.stamp) {
      this.#known = { stamp, charts: await get("charts", ticked.map(({ name }) => ["run", name])) };
      fill(this.#tables, ticked.length > 1 && standings(this.#known.charts.standings));
    }
    if (this.signal.aborted) return;
    const { evaluation, training, families, comparable } = this.#known.charts;
    const lead = comparable ? [this.evaluations, this.ground.element] : [this.ground.element, this.evaluations];
    const cards = ticked.map((run) => this.#card(run, families));
    setText(this.#about, evaluation.length ? EVALUATIONS : "None yet.");
    arrange(this.element, [...lead, ...(training.length ? [this.games] : []), ...cards]);
    await this.ground.show(ticked, listing, comparable);
    await this.evaluation.show(evaluation);
    await this.training.show(training);
  }
}

export async function runs(root, query, signal) {
  const named = query.getAll("run");
  const chosen = new Set(named.length ? named : recall("ticked"));
  const [status, note, list, results] = [h("div"), h("small"), new RunList(choose), new Results(signal)];
  const page = h("div", { class: "split" }, card("Runs", list.element, note), results.element);
  let [listing, isFirst, showing] = [{ runs: [] }, true, Promise.resolve()];

  function choose(names, isTicked) {
    for (const name of names) isTicked && chosen.size < MAX_TICKED ? chosen.add(name) : chosen.delete(name);
    const pairs = [...chosen].map((name) => ["run", name]);
    history.replaceState(null, "", link("runs", pairs));
    remember("ticked", [...chosen]);
    show().catch((error) => fill(status, problem(error)));
  }

  // One at a time, so that an earlier answer never replaces a later one.
  function show() {
    list.show(listing.runs, chosen, chosen.size >= MAX_TICKED);
    const sound = (name) => listing.runs.find((run) => run.name === name && !run.damage) ?? [];
    const next = () => results.show([...chosen].flatMap(sound).slice(0, MAX_TICKED), listing);
    return (showing = showing.then(next, next));
  }

  async function refresh() {
    const order = new Map(listing.runs.map((run, i) => [run.name, i])); // new runs go on top, and the rest stay put
    listing = await get("runs");
    const { runs } = listing;
    runs.sort((a, b) => (order.get(a.name) ?? -1) - (order.get(b.name) ?? -1));
    for (const name of chosen) if (!runs.some((run) => run.name === name)) chosen.delete(name);
    const newest = runs.find((run) => !run.damage);
    if (isFirst && newest && !chosen.size) {
      for (const { name } of siblings(runs, newest).slice(0, MAX_TICKED)) chosen.add(name);
    }
    isFirst &&= !newest;
    setText(note, listing.note);
    if (runs.length ? !page.isConnected : !root.querySelector(".command")) {
      fill(root, status, runs.length ? page : welcome(listing));
    }
    if (runs.length) await show();
  }

  while (!signal.aborted) {
    try {
      await refresh();
      fill(status);
    } catch (error) {
      root.prepend(fill(status, problem(error)));
    }
    await sleep(POLL_MILLISECONDS);
  }
}
