// The kept games, and matching two players.
import { card, count, field, figure, fill, gameName, h, link, problem, setOptions } from "./dom.js";
import { lineUp } from "./lineup.js";
import { get, send } from "./server.js";

const KINDS = new Map([
  ["train", "Training"],
  ["eval", "Evaluation"],
  ["match", "Match"],
  ["play", "Your game"],
]);

function item(replay) {
  if (replay.damage) {
    const badge = h("span", { class: "badge damaged" }, "damaged");
    return h("li", {}, h("div", {}, h("span", {}, h("b", {}, replay.name), badge, h("small", {}, replay.damage))));
  }
  const [home, away] = replay.players.map((player, side) => h("span", { class: `side-${side}` }, player.name));
  const steps = replay.players.find((player) => player.policy === ".")?.steps;
  const kind = (KINDS.get(replay.kind) ?? "Game") + (steps == null ? "" : ` at step ${count(steps)}`);
  const time = new Date(1000 * replay.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const text = [
    h("b", {}, home, away ? " " : ", return ", replay.score.map(figure).join(" : "), away && [" ", away]),
    h("small", {}, `${kind} · ${gameName(replay)} · ${time}`),
  ];
  return h("li", {}, h("a", { href: link("replay", { name: replay.name }) }, h("span", {}, text), h("i", {}, "Watch")));
}

export async function replays(root, query, signal) {
  const { runs, bots } = await get("runs");
  const loose = await get("replays").catch(() => []);
  const name = query.get("run") ?? (loose.length ? "." : (runs.find((run) => !run.damage)?.name ?? "."));
  const run = runs.find((run) => run.name === query.get("run") && run.seats);
  const folders = runs.filter((run) => !run.link && run.name !== ".");
  const sources = [[".", "Matches and your games"], ...folders.map(({ name }) => [name, `run ${name}`])];
  const onchange = ({ target }) => (location.hash = link("replays", { run: target.value }));
  const list = h("ul", { class: "list" });
  const form = lineUp({
    name: "match",
    runs,
    bots,
    run,
    seats: [
      ["home", "Blue", "champion"],
      ["away", "Red", "heuristic"],
    ],
    action: "Play a match and watch it",
    waiting: "Playing. The first match takes a few seconds more, while the agents start.",
    async submit(values) {
      const { replay, warnings } = await send("matches", values);
      if (signal.aborted) return;
      location.hash = link("replay", { name: replay });
      history.replaceState({ warnings }, "");
    },
  });
  const source = field("Show", setOptions(h("select", { name: "source", onchange }), sources, name));
  fill(root, h("div", { class: "split" }, card("Match two players", form), card("Kept games", source, list)));
  try {
    const kept = await get("replays", { run: name });
    const none = "None yet. Training and evaluation keep a sample of their games, and matches are kept too.";
    fill(list, kept.length ? kept.map(item) : h("li", { class: "quiet" }, none));
  } catch (error) {
    list.replaceWith(problem(error));
  }
}
