// A person's game. The server words each prompt and lists its choices; this shows them and sends one back.
import { choice, Desk } from "./desk.js";
import { figure, fill, h, link, problem, setOptions, warning } from "./dom.js";
import { entry, mishap } from "./log.js";
import { foldedPrimer } from "./primer.js";
import { get, send, sleep } from "./server.js";
import { dwell, Stage } from "./stage.js";

const MAX_HEARTBEAT_SECONDS = 5;
const ENDED = ["over", "gone"];
const DECLARE_FIRST = "Blitz, Pass, Hand off and Foul must be chosen before his first step.";
const calm = matchMedia("(prefers-reduced-motion: reduce)");

const quiet = (text) => text && h("p", { class: "quiet" }, text);
const newGame = (looks = "") => h("a", { class: `button ${looks}`, href: "#/play" }, "New game");

class Match {
  #frames = [];
  #state;
  #isBusy = false; // following the game, or sending an order
  #skipping = false;
  #desk = new Desk();
  #status = h("div");
  #warnings = h("div", { class: "stack" });
  #remark = h("p", { class: "remark" }); // a hint, or why a square cannot be chosen
  #dock;

  constructor(root, state, signal) {
    const path = `games/${state.key}`;
    Object.assign(this, { path, signal, stage: new Stage(state.setting, signal, path) });
    [this.#state, this.#frames] = [state, state.frames];
    this.leave = h("button", { class: "leave", onclick: () => this.#leave() }, "Leave, and continue later");
    const desk = h("div", { class: "desk" }, this.#status, this.#desk.panel);
    this.#dock = h("div", { class: "dock" }, this.stage.captions, desk);
    const side = h("aside", {}, this.#warnings, this.stage.log.element, this.stage.pitch && foldedPrimer(), this.leave);
    const arena = h("div", { class: "arena" }, this.stage.board, this.#dock, side);
    this.#desk.watch(arena);
    fill(root, arena);
    this.stage.show(this.#frames, this.#frames.length - 1);
    this.#desk.panel.focus({ preventScroll: true });
  }

  // With nothing on offer but these buttons.
  #say(status, title, help, ...buttons) {
    this.#desk.hold();
    this.stage.pitch?.offer([]);
    this.stage.pitch?.mark([]);
    this.stage.picture?.withdraw();
    this.#desk.say(status, title, [quiet(help), status === "watching" && this.#mishap()], buttons);
  }

  #mishap() {
    const lines = mishap(this.#frames, this.#state.side);
    return lines.length > 0 && h("ol", { class: "mishap" }, lines.map(entry));
  }

  async #animate(frames) {
    for (const [i, frame] of frames.entries()) {
      const theirs = this.#frames.at(-1).side === 1 - this.#state.side;
      this.#frames.push(frame);
      if (this.#skipping || calm.matches || this.signal.aborted || i === frames.length - 1) continue;
      if (theirs && this.#desk.status !== "watching") {
        const skip = choice({ label: "Skip ahead" }, () => (this.#desk.shield(), (this.#skipping = true)));
        this.#say("watching", `${this.#state.opponent} is playing`, "", skip);
      }
      this.stage.show(this.#frames, this.#frames.length - 1);
      await sleep(dwell(frame));
    }
    this.stage.show(this.#frames, this.#frames.length - 1);
  }

  // Make a request if there is one, and follow the game until the person is needed again.
  async follow(request) {
    if (this.#isBusy) return;
    [this.#isBusy, this.#skipping] = [true, false];
    try {
      this.#desk.shield();
      this.#say("waiting", "One moment");
      await request?.().catch((error) => {
        if (error.status !== 409) throw error; // another tab was first, and this one catches up
      });
      do {
        if (this.#state.status === "starting") {
          this.#say("waiting", "Getting ready", "That takes a few seconds while the agents start.");
        }
        this.#state = await get(this.path, { since: this.#frames.length });
        await this.#animate(this.#state.frames);
      } while (["starting", "waiting"].includes(this.#state.status) && !this.signal.aborted);
      fill(this.#status);
      fill(this.#warnings, this.#state.warnings?.map(warning));
      this.#conclude();
    } catch (error) {
      this.#complain(error);
    }
    this.#isBusy = false;
  }

  #order(plan) {
    return this.follow(() => send(`${this.path}/orders`, { move: this.#state.move, plan }));
  }

  #resumer(label) {
    return choice({ label }, () => this.follow(() => send(`${this.path}/resume`)), { class: "primary" });
  }

  #complain(error) {
    fill(this.#status, problem(error));
    if (error.status === 404) this.#say("gone", "The game cannot go on", "", newGame());
    else this.#say("stuck", "Something went wrong", "", this.#resumer("Try again"));
  }

  #conclude() {
    const { status, side, opponent, replay, failure } = this.#state;
    if (status === "asking") return this.#show(this.#state.prompt, this.#buttons());
    if (status !== "over") {
      const title = status === "failed" ? "The game broke off" : "The game was put aside";
      const cause = failure ? `Cause: ${failure.replace(/\.$/, "")}. ` : "";
      return this.#say(status, title, `${cause}Every move so far is kept.`, this.#resumer("Continue"), newGame());
    }
    const [mine, theirs] = [side, 1 - side].map((team) => this.#frames.at(-1).score[team]);
    const title = mine > theirs ? "You win!" : mine < theirs ? `${opponent} wins` : "A draw";
    const watch = replay && h("a", { class: "button", href: link("replay", { name: replay }) }, "Watch the replay");
    const result = `You scored ${figure(mine)}, and ${opponent} scored ${figure(theirs)}.`;
    this.leave.hidden = true;
    this.#say(status, title, result, newGame("primary"), watch);
  }

  // An action of several parts has a menu for each.
  #buttons() {
    const { buttons, parts } = this.#state.prompt;
    const menus = parts?.map((options, i) => setOptions(h("select", { "aria-label": `Part ${i + 1}` }), options));
    if (menus) return [menus, choice({ label: "Play" }, () => this.#order(menus.map(({ value }) => Number(value))))];
    const looks = ({ final }) => ({ class: final ? "final" : this.stage.picture && "numbered" });
    return buttons.map((button) => choice(button, () => this.#order(button.plan), looks(button)));
  }

  // `view` has squares, and perhaps `throws`, which take their place while the person aims at an empty one.
  #show(view, buttons, { selected = -1, aiming = false, more = [] } = {}) {
    const { pitch, picture } = this.stage;
    const toggle = () => this.#show(view, buttons, { selected, aiming: !aiming, more });
    const aim =
      view.throws?.length > 0 && choice({ label: "Throw at any square" }, toggle, { "aria-pressed": String(aiming) });
    const taken = new Set(view.squares.map(({ at }) => String(at)));
    const others = [...more, ...(view.refusals ?? [])].filter(({ at }) => !taken.has(String(at)));
    const goal = this.#state.target ? ` The first to ${this.#state.target} wins.` : "";
    const hint = !picture && choice({ label: "Hint" }, () => this.#hint(), { class: "hint" });
    const notes = [quiet(view.help + goal), view.warning && warning(view.warning), selected < 0 && this.#mishap()];
    const mode = () => this.#desk.panel.querySelector(".modes [aria-pressed=true]");
    this.#desk.hold();
    fill(this.#remark, pitch?.drawing.querySelector(".options *") && [...this.#remark.childNodes]);
    pitch?.offer(aiming ? view.throws : [...others, ...view.squares], (square) => this.#choose(square), selected);
    picture?.offer(this.#state.move, ({ plan }) => this.#order(plan));
    this.#desk.say("asking", view.title, [notes, this.#remark], [aim, buttons, hint], () => [mode(), pitch?.entrance]);
    pitch?.reveal(this.#dock);
  }

  async #hint() {
    const state = this.#state;
    fill(this.#remark, h("span", { class: "busy" }, "Asking the champion."));
    try {
      const steps = await get(`${this.path}/hint`, { move: state.move });
      if (state !== this.#state || this.#isBusy) return;
      const marked = steps.map((step, i) => ({ ...step, letter: "ab"[i] }));
      const words = marked.map(({ label, at, letter }) => (at ? `${label} (${letter})` : label));
      fill(this.#remark, h("b", {}, "The champion's choice: "), `${words.join(", then ")}.`);
      this.stage.pitch?.mark(marked);
    } catch (error) {
      if (state === this.#state) fill(this.#remark, `No hint: ${error.message}.`);
    }
  }

  // Choosing another player finishes with the active one first.
  async #choose(square) {
    if (square.kind === "refusal") return fill(this.#remark, `${square.label}.`);
    if (square.plan.length) await this.#order(square.plan);
    const player = this.#state.prompt?.squares.find(({ modes, piece }) => modes && piece === square.piece);
    if (player) await this.#select(player, player.modes[0]);
  }

  // Nothing is declared until a square is chosen, so the person can look at every player and action first.
  async #select(player, mode) {
    const state = this.#state;
    try {
      this.#desk.shield();
      const view = await get(`${this.path}/preview`, { move: state.move, action: mode.action });
      if (state !== this.#state || this.#isBusy) return;
      const modes = player.modes.map((other) =>
        choice({ label: other.label }, () => this.#select(player, other), {
          title: other.about,
          "aria-pressed": String(other === mode),
        }),
      );
      const more = state.prompt.squares.filter((square) => square !== player);
      const stand = view.stand && choice({ label: "Just stand up" }, () => this.#order(view.stand));
      const buttons = [h("span", { class: "modes" }, modes), stand, this.#buttons()];
      const help = mode === player.modes[0] && modes.length > 1 ? `${mode.about} ${DECLARE_FIRST}` : mode.about;
      this.#show({ ...view, help }, buttons, { selected: player.piece, more });
    } catch (error) {
      error.status === 409 ? this.follow() : this.#complain(error);
    }
  }

  async #leave() {
    await send(`${this.path}/leave`).catch(() => {});
    location.hash = "#/play";
  }

  // Tells the server that the game is not abandoned, and notices what another tab or a failure has changed.
  async keepAlive() {
    for (;;) {
      await sleep(1000 * Math.min(MAX_HEARTBEAT_SECONDS, this.#state.abandon_seconds / 4));
      const known = this.#state;
      if (this.signal.aborted || ENDED.includes(this.#desk.status)) return;
      if (this.#desk.status === "stuck") continue;
      const now = await get(this.path, { since: this.#frames.length }).catch(() => null);
      if (known === this.#state && (now?.move !== known.move || now?.status !== known.status)) this.follow();
    }
  }
}

export async function game(root, query, signal) {
  const path = `games/${encodeURIComponent(query.get("key"))}`;
  let state;
  try {
    fill(root, h("p", { class: "quiet busy" }, "Opening the game."));
    await send(`${path}/resume`);
    state = await get(path);
  } catch (error) {
    return fill(root, problem(error), newGame("primary"));
  }
  const match = new Match(root, state, signal);
  await Promise.all([match.follow(), match.keepAlive()]);
}
