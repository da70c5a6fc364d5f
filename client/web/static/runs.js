// The list of runs, and the live curves and the settings of those that are ticked.
import { drawChart, dropChart } from "./charts.js";
import { card, count, figure, fill, gameName, h, isPlayable, link, percent, problem } from "./dom.js";
import { get, sleep } from "./server.js";

const POLL_MILLISECONDS = 1500;
const COLOURS = ["#5aa2ff", "#f2a33c", "#4fd18b", "#ff7a8a", "#b991ff", "#4fd6e0", "#e6dc5a", "#d0d6dd"];
const CHARTS = { win_rate: "Games won", points: "Touchdowns a game", reward: "Return" };
const HAS_CURVE = { win_rate: (run) => run.opponent, points: (run) => run.points, reward: () => true };

function evaluationText({ evaluation: last, opponent, points }) {
  if (!last) return "Not evaluated yet";
  if (!opponent) {
    return `A mean return of ${figure(last.mean_return ?? NaN)} over ${count(last.games)} episodes at step ${count(last.steps)}`;
  }
  return (
    `Won ${count(last.wins)}, drew ${count(last.draws)} and lost ${count(last.losses)} against ${opponent} at step ` +
    count(last.steps) +
    (points ? `, with ${last[points]?.toFixed(1)} ${points} a game to ${last[`${points}_against`]?.toFixed(1)}` : "")
  );
}

const result = ({ evaluation: last, opponent }) =>
  opponent ? `wins ${percent(last.win_rate)}` : `return ${figure(last.mean_return ?? NaN)}`;

const facts = (run) =>
  run.damage
    ? run.damage
    : `${gameName(run)} · ${count(run.steps)} steps` +
      (run.evaluation ? ` · ${result(run)}` : "");

function swatch(colour) {
  const element = h("span", { class: "swatch" });
  element.style.background = colour;
  return element;
}

function details(run, colour, opened) {
  const ontoggle = ({ target }) => (target.open ? opened.add(run.name) : opened.delete(run.name));
  return card(
    [swatch(colour), run.name],
    h(
      "p",
      { class: "quiet" },
      `${gameName(run)}${run.opponent ? `, against ${run.opponent}` : ""}. ${count(run.games)} ${run.opponent ? "games" : "episodes"} so far.`,
    ),
    run.first_stage &&
      h(
        "p",
        { class: "quiet" },
        `It plays ${run.first_stage[0]} a side until about step ${count(run.first_stage[1])}, so its curves drop there.`,
      ),
    h("p", { class: "evaluation" }, h("b", {}, "Latest evaluation. "), `${evaluationText(run)}.`),
    h(
      "p",
      { class: "row" },
      h("a", { class: "button", href: link("replays", { run: run.name }) }, "Watch its games"),
      isPlayable(run) && h("a", { class: "button", href: link("play", { run: run.name }) }, "Play against it"),
    ),
    h("details", { open: opened.has(run.name), ontoggle }, h("summary", {}, "Settings"), h("pre", {}, run.settings)),
  );
}

const welcome = (folder) =>
  card(
    "No runs yet",
    h("p", {}, "Runs in ", h("code", {}, folder), " appear here as they train. Start one in another terminal:"),
    h("pre", {}, "scrimmage train botbowl-3"),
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

export async function runs(root, query, signal) {
  const chosen = new Map(
    query
      .getAll("run")
      .slice(0, COLOURS.length)
      .map((name, i) => [name, COLOURS[i]]),
  );
  const [rows, opened, cards] = [new Map(), new Set(), new Map()];
  const [status, list, about] = [h("div"), h("ul", { class: "list" }), h("div", { class: "stack" })];
  const charts = Object.entries(CHARTS).map(([key, title]) => ({
    key,
    title: h("h3", {}, title),
    plot: h("div", { class: "chart", "data-curve": key }),
  }));
  const hint = h("p", { class: "quiet" });
  const curves = card(
    "Learning curves",
    hint,
    h(
      "div",
      { class: "charts" },
      charts.map((c) => h("div", {}, c.title, c.plot)),
    ),
  );
  const page = h("div", { class: "split" }, card("Runs", list), h("div", { class: "stack" }, curves, about));
  let [listed, drawn, isFirst] = [[], "", !chosen.size];

  function toggle(name) {
    if (!chosen.delete(name))
      chosen.set(
        name,
        COLOURS.find((colour) => ![...chosen.values()].includes(colour)),
      );
    history.replaceState(
      null,
      "",
      link(
        "runs",
        [...chosen.keys()].map((run) => ["run", run]),
      ),
    );
    showList();
    showChosen().catch((error) => fill(status, problem(error)));
  }

  // Rows are updated in place, so that a refresh never swallows a click.
  function showList() {
    const items = listed.map((run) => {
      if (!rows.has(run.name)) {
        const box = h("input", { type: "checkbox", onchange: () => toggle(run.name) });
        const [badge, text] = [h("span"), h("small")];
        const item = h("li", {}, h("label", {}, box, h("span", {}, h("b", {}, run.name), badge, text)));
        rows.set(run.name, { item, box, badge, text });
      }
      const { item, box, badge, text } = rows.get(run.name);
      box.checked = chosen.has(run.name);
      box.disabled = !box.checked && (Boolean(run.damage) || chosen.size === COLOURS.length);
      box.style.accentColor = chosen.get(run.name) ?? "";
      badge.textContent = run.damage ? "damaged" : run.training ? "training" : "";
      badge.className = `badge ${badge.textContent}`;
      text.textContent = facts(run);
      return item;
    });
    if (items.length !== list.children.length || items.some((item, i) => item !== list.children[i])) fill(list, items);
  }

  function showDetails(shown) {
    for (const run of shown) {
      const [content, earlier] = [
        JSON.stringify([run.games, run.evaluation, chosen.get(run.name)]),
        cards.get(run.name),
      ];
      const isBeingRead = earlier && (opened.has(run.name) || earlier.element.matches(":hover"));
      if (earlier?.content !== content && !isBeingRead) {
        cards.set(run.name, { content, element: details(run, chosen.get(run.name), opened) });
      }
    }
    const elements = shown.map((run) => cards.get(run.name).element);
    if (elements.length !== about.children.length || elements.some((e, i) => e !== about.children[i]))
      fill(about, elements);
  }

  async function showChosen() {
    const sound = listed.filter((run) => chosen.has(run.name) && !run.damage);
    const shown = (await Promise.all(sound.map(({ name }) => get("run", { name })))).filter((run) => run.curves);
    if (signal.aborted) return;
    showDetails(shown);
    hint.textContent = shown.length
      ? "From the games played in training. Tick more runs to compare them."
      : "Tick a run to see its curves.";
    const [points, ...more] = new Set(shown.map((run) => run.points).filter(Boolean));
    charts[1].title.textContent =
      more.length > 0 ? "Points a game" : points === "rounds" ? "Rounds won a game" : CHARTS.points;
    if (drawn === (drawn = JSON.stringify(shown.map((run) => [run.name, run.changed, chosen.get(run.name)])))) return;
    for (const { key, plot } of charts) {
      plot.parentElement.hidden = shown.length > 0 && !shown.some((run) => HAS_CURVE[key](run));
      const lines = shown.map((run) => ({ name: run.name, colour: chosen.get(run.name), points: run.curves[key] }));
      await drawChart(plot, lines, key === "win_rate");
    }
  }

  signal.addEventListener("abort", () => charts.forEach(({ plot }) => dropChart(plot)));
  while (!signal.aborted) {
    try {
      const { folder, runs } = await get("runs");
      const order = new Map(listed.map((run, i) => [run.name, i])); // new runs go on top, and the rest stay put
      listed = runs.sort((a, b) => (order.get(a.name) ?? -1) - (order.get(b.name) ?? -1));
      for (const name of chosen.keys()) if (!listed.some((run) => run.name === name)) chosen.delete(name);
      const newest = listed.find((run) => !run.damage);
      if (isFirst && newest) chosen.set(newest.name, COLOURS[0]);
      isFirst &&= !newest;
      if (listed.length ? !page.isConnected : page.isConnected || !status.isConnected) {
        fill(root, status, listed.length ? page : welcome(folder));
      }
      showList();
      if (listed.length) await showChosen();
      fill(status);
    } catch (error) {
      root.prepend(fill(status, problem(error)));
    }
    await sleep(POLL_MILLISECONDS);
  }
}
