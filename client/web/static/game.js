// A person's game. The server words each prompt and lists its choices; this shows them and sends one back.
import { fill, h, link, problem } from "./dom.js";
import { foldedPrimer } from "./primer.js";
import { get, send, sleep } from "./server.js";
import { dwell, Stage } from "./stage.js";

const MAX_HEARTBEAT_SECONDS = 5;
const calm = matchMedia("(prefers-reduced-motion: reduce)");

const choice = ({ label, about }, onclick, attributes) =>
  h("button", { onclick, ...attributes }, h("b", {}, label), about && h("small", {}, about));

class Match {
  #frames = [];
  #state;
  #isBusy = false; // following the game, or sending an order
  #skipping = false;
  #panel = h("section", { class: "card prompt" });
  #status = h("div");
  #dock;

  constructor(root, state, signal) {
    Object.assign(this, { path: `games/${state.key}`, signal, stage: new Stage(state.setting, signal) });
    [this.#state, this.#frames] = [state, state.frames];
    const leave = h("button", { class: "leave", onclick: () => this.#leave() }, "Leave this game");
    this.#dock = h(
      "div",
      { class: "dock" },
      this.stage.caption,
      h("div", { class: "desk" }, this.#status, this.#panel),
    );
    const side = h("aside", {}, this.stage.log, this.stage.pitch && foldedPrimer(), leave);
    fill(root, h("div", { class: "arena" }, this.stage.board, this.#dock, side));
    this.stage.show(this.#frames, this.#frames.length - 1);
  }

  #say(status, title, help, ...buttons) {
    this.#panel.dataset.status = status;
    const words = h("div", { "aria-live": "polite" }, h("h2", {}, title), help && h("p", { class: "quiet" }, help));
    fill(this.#panel, words, h("div", { class: "choices" }, buttons));
  }

  #wait(title, help, ...buttons) {
    this.stage.pitch?.offer([]);
    this.#say("waiting", title, help, buttons);
  }

  async #animate(frames) {
    for (const [i, frame] of frames.entries()) {
      const theirs = this.#frames.at(-1).side === 1 - this.#state.side;
      this.#frames.push(frame);
      if (this.#skipping || calm.matches || this.signal.aborted || i === frames.length - 1) continue;
      if (theirs && this.#panel.dataset.status !== "watching") {
        const skip = choice({ label: "Skip ahead" }, () => (this.#skipping = true));
        this.#say("watching", `${this.#state.opponent} is playing`, "", skip);
      }
      this.stage.show(this.#frames, this.#frames.length - 1);
      await sleep(dwell(frame));
    }
    this.stage.show(this.#frames, this.#frames.length - 1);
  }

  // Send a plan if there is one, and follow the game until the person is needed again.
  async follow(plan) {
    if (this.#isBusy) return;
    [this.#isBusy, this.#skipping] = [true, false];
    try {
      this.#wait("One moment");
      if (plan)
        await send(`${this.path}/orders`, { move: this.#state.move, plan }).catch((error) => {
          if (error.status !== 409) throw error; // another tab was first, and this one catches up
        });
      do {
        if (this.#state.status === "starting")
          this.#wait("Starting the game", "The first takes a few seconds, while the agents start.");
        this.#state = await get(this.path, { since: this.#frames.length });
        await this.#animate(this.#state.frames);
      } while (["starting", "waiting"].includes(this.#state.status) && !this.signal.aborted);
      fill(this.#status);
      this.#conclude();
    } catch (error) {
      this.#complain(error);
    }
    this.#isBusy = false;
  }

  #complain(error) {
    fill(this.#status, problem(error));
    this.stage.pitch?.offer([]);
    if (error.status === 404)
      this.#say("gone", "The game is gone", "", h("a", { class: "button", href: "#/play" }, "New game"));
    else
      this.#say(
        "stuck",
        "Something went wrong",
        "",
        choice({ label: "Try again" }, () => this.follow()),
      );
  }

  #conclude() {
    const { status, side, opponent, replay, failure } = this.#state;
    if (status === "asking") return this.#ask();
    const again = h("a", { class: "button primary", href: "#/play" }, "New game");
    if (status === "failed") return this.#say(status, "The game broke off", `Cause: ${failure}`, again);
    const [mine, theirs] = [side, 1 - side].map((team) => this.#frames.at(-1).score[team]);
    const title = mine > theirs ? "You win!" : mine < theirs ? `${opponent} wins` : "A draw";
    const watch = replay && h("a", { class: "button", href: link("replay", { name: replay }) }, "Watch the replay");
    this.#say(status, title, `You scored ${mine}, and ${opponent} scored ${theirs}.`, again, watch);
  }

  #buttons() {
    return this.#state.prompt.buttons.map((button) =>
      choice(button, () => this.follow(button.plan), { class: button.final && "final" }),
    );
  }

  // `view` has squares, and perhaps `throws`, which take their place while the person aims at an empty one.
  #show(view, buttons, { selected = -1, aiming = false, more = [] } = {}) {
    const toggle = () => this.#show(view, buttons, { selected, aiming: !aiming, more });
    const aim =
      view.throws?.length > 0 && choice({ label: "Throw at any square" }, toggle, { "aria-pressed": String(aiming) });
    const taken = new Set(view.squares.map(({ at }) => String(at)));
    const squares = aiming ? view.throws : [...more.filter(({ at }) => !taken.has(String(at))), ...view.squares];
    const goal = this.#state.target ? ` The first to ${this.#state.target} wins.` : "";
    this.#say("asking", view.title, view.help + goal, aim, buttons);
    this.stage.pitch?.offer(squares, (square) => this.#choose(square), selected);
    this.stage.pitch?.reveal(this.#dock);
  }

  // Choosing another player finishes with the active one first.
  async #choose(square) {
    if (square.plan.length) await this.follow(square.plan);
    const player = this.#state.prompt?.squares.find(({ modes, piece }) => modes && piece === square.piece);
    if (player) await this.#select(player, player.modes[0]);
  }

  #ask() {
    this.#show(this.#state.prompt, this.#buttons());
  }

  // Nothing is declared until a square is chosen, so the person can look at every player and action first.
  async #select(player, mode) {
    const state = this.#state;
    try {
      const view = await get(`${this.path}/preview`, { move: state.move, action: mode.action });
      if (state !== this.#state || this.#isBusy) return;
      const modes = player.modes.map((other) =>
        choice({ label: other.label }, () => this.#select(player, other), {
          title: other.about,
          "aria-pressed": String(other === mode),
        }),
      );
      const more = state.prompt.squares.filter((square) => square !== player);
      const stand = view.stand && choice({ label: "Just stand up" }, () => this.follow(view.stand));
      const buttons = [h("span", { class: "modes" }, modes), stand, this.#buttons()];
      this.#show({ ...view, help: mode.about }, buttons, { selected: player.piece, more });
    } catch (error) {
      error.status === 409 ? this.follow() : this.#complain(error);
    }
  }

  async #leave() {
    const isOn = !["over", "failed", "gone"].includes(this.#panel.dataset.status);
    if (isOn && !confirm("Leave this game? It cannot be rejoined.")) return;
    await send(this.path, undefined, "DELETE").catch(() => {});
    location.hash = "#/play";
  }

  // Tells the server that the game is not abandoned, and notices what another tab or a failure has changed.
  async keepAlive() {
    while (!this.signal.aborted) {
      await sleep(1000 * Math.min(MAX_HEARTBEAT_SECONDS, this.#state.abandon_seconds / 4));
      const known = this.#state;
      if (this.signal.aborted || ["over", "failed", "gone"].includes(this.#panel.dataset.status)) return;
      const now = await get(this.path, { since: this.#frames.length }).catch(() => null);
      if (known === this.#state && (now?.move !== known.move || now.status !== known.status)) this.follow();
    }
  }
}

export async function game(root, query, signal) {
  let state;
  try {
    state = await get(`games/${encodeURIComponent(query.get("key"))}`);
  } catch (error) {
    return fill(root, problem(error), h("a", { class: "button primary", href: "#/play" }, "New game"));
  }
  const match = new Match(root, state, signal);
  await Promise.all([match.follow(), match.keepAlive()]);
}
