// The panel that asks a person: it keeps the keyboard's place, and takes one answer from a double click.
import { fill, h } from "./dom.js";

const DOUBLE_CLICK_MILLISECONDS = 500;

export const choice = ({ label, about }, onclick, attributes) =>
  h("button", { onclick, ...attributes }, h("b", {}, label), about && h("small", {}, about));

export class Desk {
  panel = h("section", { class: "card prompt", tabindex: -1 });
  #arena;
  #click = null; // the pointer's, while it is being handled
  #pressed = null; // the label of the button that had the focus last

  watch(arena) {
    this.#arena = arena;
    const onclick = (event) => {
      this.#click = event.detail ? event : null;
      setTimeout(() => (this.#click = null));
    };
    const onkeydown = (event) => {
      if (!event.repeat || !["Enter", " "].includes(event.key) || !event.target.matches("button, rect")) return;
      event.preventDefault();
      event.stopPropagation();
    };
    arena.addEventListener("click", onclick, true);
    arena.addEventListener("keydown", onkeydown, true);
  }

  get status() {
    return this.panel.dataset.status;
  }

  // The next prompt may appear under the pointer at once, so that spot is covered for as long as a double click takes.
  shield() {
    if (!this.#click) return;
    const { clientX, clientY, pointerType } = this.#click;
    const cover = h("div", { class: `shield ${pointerType}`, onmousedown: (event) => event.preventDefault() });
    Object.assign(cover.style, { left: `${clientX}px`, top: `${clientY}px` });
    this.#arena.append(cover);
    setTimeout(() => cover.remove(), DOUBLE_CLICK_MILLISECONDS);
  }

  // Call this before the choices change. It says whether the keyboard is among them, and parks it on the panel.
  hold() {
    const focused = document.activeElement;
    const isHere = this.panel.contains(focused) || focused.matches(".pitch *, .picture *");
    if (isHere && focused !== this.panel) this.#pressed = focused.matches(".final") ? null : focused.textContent;
    if (isHere) this.panel.focus({ preventScroll: true });
    return isHere;
  }

  // The focus goes to the first of `preferred` that is there, but never to a button that ends the turn.
  say(status, title, notes, buttons, preferred = () => []) {
    const hadFocus = this.hold();
    this.panel.dataset.status = status;
    const words = h("div", { "aria-live": "polite" }, h("h2", {}, title), notes);
    fill(this.panel, words, h("div", { class: "choices" }, buttons));
    if (!hadFocus || status === "waiting") return;
    const own = [...this.panel.querySelectorAll(".choices :is(button, a, select):not(.final, .hint)")];
    const again = own.find(({ textContent }) => textContent === this.#pressed);
    if (status !== "watching") [...preferred(), again, own[0]].find(Boolean)?.focus({ preventScroll: true });
  }
}
