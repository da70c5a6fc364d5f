// Starting a game, or going back to one.
import { card, field, fill, gameName, h, isPlayable, link, setOptions } from "./dom.js";
import { lineUp } from "./lineup.js";
import { primer } from "./primer.js";
import { get, send } from "./server.js";

const SIDES = [
  [0, "Blue (home)"],
  [1, "Red (away)"],
];

function item(game) {
  const text = h("span", {}, h("b", {}, `Against ${game.opponent}`), h("small", {}, gameName(game)));
  return h("li", {}, h("a", { href: link("game", { key: game.key }) }, text, h("i", {}, "Rejoin")));
}

export async function play(root, query, signal) {
  const [{ runs }, games] = await Promise.all([get("runs"), get("games")]);
  const run = runs.find((run) => run.name === query.get("run") && isPlayable(run));
  const form = lineUp({
    runs,
    run,
    seats: [["opponent", "Opponent", run ? `run:${run.name}` : "champion"]],
    extra: field("Your team", setOptions(h("select", { name: "side" }), SIDES)),
    action: "Start the game",
    waiting: "Getting the pitch ready.",
    async submit(values) {
      const { key } = await send("games", { ...values, side: Number(values.side) });
      if (!signal.aborted) location.hash = link("game", { key });
    },
  });
  const unfinished = games.length > 0 && card("Games in progress", h("ul", { class: "list" }, games.map(item)));
  const left = h("div", { class: "stack" }, unfinished, card("New game", form));
  fill(root, h("div", { class: "split" }, left, card("Blood Bowl in one minute", primer())));
}
