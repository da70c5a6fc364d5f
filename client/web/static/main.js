// Shows the view that the address names, such as #/replay?name=... A view's signal aborts when it is left.
import { problem } from "./dom.js";
import { game } from "./game.js";
import { play } from "./play.js";
import { replays } from "./replays.js";
import { runs } from "./runs.js";
import { viewer } from "./viewer.js";

const VIEWS = new Map(Object.entries({ runs, replays, replay: viewer, play, game }));
let leaving = new AbortController();

async function route() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const address = new URL(location.hash.slice(1), location.origin);
  const name = VIEWS.has(address.pathname.slice(1)) ? address.pathname.slice(1) : "runs";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.dataset.views.split(" ").includes(name) ? "page" : null;
  }
  const root = document.createElement("main");
  document.querySelector("main").replaceWith(root);
  scrollTo(0, 0);
  try {
    await VIEWS.get(name)(root, address.searchParams, signal);
  } catch (error) {
    root.replaceChildren(problem(error));
  }
}

addEventListener("hashchange", route);
route();
