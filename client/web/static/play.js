// Starting a game, or going back to one.
import { card, fill, gameName, h, link, problem } from "./dom.js";
import { lineUp } from "./lineup.js";
import { primer } from "./primer.js";
import { get, send } from "./server.js";

function item(game, status) {
  async function onclick() {
    if (!confirm("Delete this game? It cannot be continued afterwards.")) return;
    try {
      await send(`games/${game.key}`, undefined, "DELETE");
      element.remove();
    } catch (error) {
      fill(status, problem(error));
    }
  }
  const words = game.damage
    ? [h("b", {}, "A game"), h("span", { class: "badge damaged" }, "damaged"), h("small", {}, game.damage)]
    : [h("b", {}, `Against ${game.opponent}`), h("small", {}, gameName(game)), h("small", {}, game.progress)];
  const resume = !game.damage && h("a", { href: link("game", { key: game.key }) }, "Continue");
  const actions = h("div", { class: "actions" }, resume, h("button", { onclick }, "Delete"));
  const element = h("li", {}, h("div", {}, h("span", {}, words), actions));
  return element;
}

export async function play(root, query, signal) {
  const [{ runs, bots }, games] = await Promise.all([get("runs"), get("games")]);
  const form = lineUp({
    name: "play",
    runs,
    bots,
    run: runs.find((run) => run.name === query.get("run") && run.seats),
    seats: [["opponent", "Opponent", "champion"]],
    hasSide: true,
    action: "Start the game",
    waiting: "Getting the game ready.",
    async submit(values) {
      const { key } = await send("games", { ...values, side: Number(values.side) });
      if (!signal.aborted) location.hash = link("game", { key });
    },
  });
  const status = h("div");
  const list = h("ul", { class: "list" }, ...games.map((game) => item(game, status)));
  const left = h("div", { class: "stack" }, games.length > 0 && card("Unfinished games", status, list), card("New game", form));
  fill(root, h("div", { class: "split" }, left, card("Blood Bowl in two minutes", primer())));
}
