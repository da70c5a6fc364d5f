// The form that chooses a game and who plays it. It starts as it was last left, unless it is opened for a run.
import { field, fill, gameName, h, problem, setOptions, warning } from "./dom.js";
import { recall, remember } from "./memory.js";

const GAMES = ["bloodbowl", "rps"]; // which have built-in players
export const SIZES = [
  [1, "1 (tiny)"],
  [3, "3 (good to learn on)"],
  [5, "5"],
  [7, "7"],
  [11, "11 (the full game)"],
];
const RANDOM = ["random", "random (easy)"];
const BUILT_IN = [["champion", "champion (trained)"], ["heuristic", "heuristic (scripted)"], RANDOM];
const TEAMS = [
  [0, "Blue (home)"],
  [1, "Red (away)"],
];

const agents = (count) => Array.from({ length: count }, (_, i) => [i, `Agent ${i + 1} of ${count}`]);

// As the options of a menu.
export function playersOf(game, runs, bots) {
  const trained = runs.filter((run) => run.game === game).map(({ name }) => [`run:${name}`, `run ${name}`]);
  const plugged = bots.map((name) => [name, `${name} (a plug-in's bot)`]);
  if (!GAMES.includes(game)) return [...trained, RANDOM, ...plugged];
  const critics = runs.filter((run) => run.game === game && run.searches).map(({ name }) => [`run:${name}`, `run ${name}`]);
  const searchers = [...(game === "bloodbowl" ? [["champion", "champion"]] : []), ...critics];
  const searching = searchers.map(([player, label]) => [`search:${player}`, `${label}, looking ahead`]);
  return [...BUILT_IN, ...plugged, ...trained, ...searching];
}

// `seats` are [name, label, default player], and `run` takes the first. `submit` gets the form's values.
export function lineUp({ name, runs, bots, run, seats, hasSide, action, waiting, submit }) {
  const start = { size: 3, ...Object.fromEntries(seats.map(([seat, , player]) => [seat, player])), ...recall(name) };
  if (run) Object.assign(start, { game: run.game, size: run.size ?? start.size, [seats[0][0]]: `run:${run.name}` });
  const playable = runs.filter((run) => run.seats);
  const games = new Set([...GAMES, ...playable.map(({ game }) => game)]);
  const titled = [...games].map((game) => [game, game === "bloodbowl" ? "Blood Bowl" : gameName({ game })]);
  const game = setOptions(h("select", { name: "game" }), titled, start.game);
  const size = setOptions(h("select", { name: "size" }), SIZES, start.size);
  const [side, players] = [h("select", { name: "side" }), seats.map(([name]) => h("select", { name }))];
  const [sizeField, sideField] = [field("Players a side", size), field("Your side", side)];
  const [button, status] = [h("button", { class: "primary" }, action), h("div", { class: "stack", role: "status" })];
  const values = () => Object.fromEntries(new FormData(form));

  function update(chosen) {
    const own = playable.filter((run) => run.game === game.value);
    for (const select of players) setOptions(select, playersOf(game.value, own, bots), chosen[select.name]);
    const sides = { bloodbowl: TEAMS, rps: agents(1) }[game.value] ?? agents(own[0].seats);
    setOptions(side, sides, chosen.side);
    [sizeField.hidden, sideField.hidden] = [game.value !== "bloodbowl", sides.length < 2];
    const seated = own.filter(({ name }) => players.some(({ value }) => value.replace(/^search:/, "") === `run:${name}`));
    fill(
      status,
      seated.map(({ name, warnings }) => warnings.map((text) => warning(`${name}: ${text}`))),
    );
  }

  function onchange() {
    update(values());
    remember(name, values());
  }

  async function onsubmit(event) {
    event.preventDefault();
    remember(name, values());
    button.disabled = true;
    fill(status, h("p", { class: "quiet busy" }, waiting));
    try {
      await submit({ ...values(), size: Number(size.value) });
    } catch (error) {
      fill(status, problem(error));
    }
    button.disabled = false;
  }

  const fields = [field("Game", game), players.map((select, i) => field(seats[i][1], select)), sizeField];
  const form = h("form", { class: "stack", onchange, onsubmit }, fields, hasSide && sideField, button, status);
  update(start);
  return form;
}
