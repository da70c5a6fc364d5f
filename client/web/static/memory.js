// What the browser remembers of a person's choices. It may refuse to, and then the defaults stand.

export function recall(name) {
  try {
    return JSON.parse(localStorage.getItem(`scrimmage.${name}`));
  } catch {
    return null;
  }
}

export function remember(name, value) {
  try {
    localStorage.setItem(`scrimmage.${name}`, JSON.stringify(value));
  } catch {}
}

// A menu or a box that starts at its last value, if it can still take that.
export function remembered(name, control) {
  const last = recall(name);
  if (last !== null && (!control.options || [...control.options].some(({ value }) => value === last))) {
    control.value = last;
  }
  control.addEventListener("change", () => remember(name, control.value));
  return control;
}
