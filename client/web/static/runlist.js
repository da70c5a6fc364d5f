// The runs, each with a box to tick. Those that share a folder, as a sweep's do, can be ticked together.
import { arrange, count, gameName, h, setText } from "./dom.js";
import { headline } from "./results.js";

const folderOf = ({ name }) => name.slice(0, name.lastIndexOf("/") + 1);

const learning = ({ cloned, steps }) => (cloned && !steps ? "cloned from recorded games" : `${count(steps)} steps`);

const facts = (run) =>
  run.damage ?? [gameName(run), learning(run), ...run.evaluations.slice(0, 1).map(headline)].join(" · ");

function badge(run) {
  if (run.damage) return run.link ? ["link", "link"] : ["damaged", "damaged"];
  return run.training ? ["training", "training"] : run.warnings.length ? ["warned", "partly damaged"] : ["", ""];
}

// Those of a run's folder, if it is not the top one.
export const siblings = (runs, run) => (folderOf(run) ? runs.filter((one) => folderOf(one) === folderOf(run)) : [run]);

// Rows are updated in place, so that a refresh never swallows a click.
export class RunList {
  element = h("ul", { class: "list" });
  #rows = new Map();
  #choose;

  // `choose` gets some names, and whether they are now ticked.
  constructor(choose) {
    this.#choose = choose;
  }

  #row(title, runs, chosen, isFull) {
    if (!this.#rows.has(title)) {
      const row = { badge: h("span"), text: h("small"), caution: h("small", { class: "caution" }) };
      row.box = h("input", { type: "checkbox", onchange: () => this.#choose(row.names, row.box.checked) });
      const words = h("span", {}, h("b", {}, title), row.badge, row.text, row.caution);
      this.#rows.set(title, Object.assign(row, { item: h("li", {}, h("label", {}, row.box, words)) }));
    }
    const row = this.#rows.get(title);
    row.names = runs.filter((run) => !run.damage).map(({ name }) => name);
    const ticked = row.names.filter((name) => chosen.has(name)).length;
    row.box.checked = ticked > 0 && (ticked === row.names.length || isFull);
    row.box.indeterminate = ticked > 0 && ticked < row.names.length;
    row.box.disabled = !ticked && (isFull || !row.names.length);
    return row;
  }

  #run(run, chosen, isFull, isInner) {
    const [row, [looks, words]] = [this.#row(run.name, [run], chosen, isFull), badge(run)];
    row.item.className = isInner ? "inner" : "";
    row.badge.className = `badge ${looks}`;
    setText(row.badge, words);
    setText(row.text, facts(run));
    setText(row.caution, run.warnings?.join(" ") ?? "");
    return row.item;
  }

  show(runs, chosen, isFull) {
    const [items, done] = [[], new Set()];
    for (const run of runs) {
      if (done.has(run)) continue;
      const own = siblings(runs, run).sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
      if (own.length > 1) {
        const row = this.#row(folderOf(run), own, chosen, isFull);
        setText(row.text, `${own.length} runs`);
        items.push(row.item);
      }
      items.push(...own.map((one) => (done.add(one), this.#run(one, chosen, isFull, own.length > 1))));
    }
    arrange(this.element, items);
  }
}
