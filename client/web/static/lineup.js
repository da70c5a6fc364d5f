// The form that chooses a game and who plays it.
import { field, fill, h, problem, setOptions } from "./dom.js";

const GAMES = [
  ["bloodbowl", "Blood Bowl"],
  ["rps", "Rock-paper-scissors"],
];
const SIZES = [
  [1, "1 (tiny)"],
  [3, "3 (good to learn on)"],
  [5, "5"],
  [7, "7"],
  [11, "11 (the full game)"],
];
const BUILT_IN = [
  ["champion", "champion (trained)"],
  ["heuristic", "heuristic (scripted)"],
  ["random", "random (easy)"],
];

// `seats` are [name, label, default player]. `extra` is a field for Blood Bowl only. `submit` gets the form's values.
export function lineUp({ runs, run, seats, extra, action, waiting, submit }) {
  const game = setOptions(h("select", { name: "game", onchange: update }), GAMES, run?.game);
  const size = setOptions(h("select", { name: "size" }), SIZES, run?.size ?? 3);
  const players = seats.map(([name]) => h("select", { name }));
  const bloodBowlOnly = [field("Players a side", size), extra].filter(Boolean);
  const [button, status] = [h("button", { class: "primary" }, action), h("div", { role: "status" })];

  function update() {
    const trained = runs.filter((run) => run.game === game.value).map(({ name }) => [`run:${name}`, `run ${name}`]);
    players.forEach((select, i) => setOptions(select, [...BUILT_IN, ...trained], select.value || seats[i][2]));
    for (const element of bloodBowlOnly) element.hidden = game.value !== "bloodbowl";
  }

  async function onsubmit(event) {
    event.preventDefault();
    button.disabled = true;
    fill(status, h("p", { class: "quiet busy" }, waiting));
    try {
      await submit({ ...Object.fromEntries(new FormData(event.target)), size: Number(size.value) });
    } catch (error) {
      fill(status, problem(error));
    }
    button.disabled = false;
  }

  update();
  const fields = [field("Game", game), players.map((select, i) => field(seats[i][1], select)), bloodBowlOnly];
  return h("form", { class: "stack", onsubmit }, fields, button, status);
}
