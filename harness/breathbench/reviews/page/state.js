// What the page shows. Times are in seconds, and an event is [start, end, label].

export const review = await (await fetch("review")).json();

export const state = {
  rater: review.rater,
  statuses: [],
  // The open recording: its place in the list, its name and its length.
  number: -1,
  name: "",
  duration: 0,
  // Its labels as the server last gave them, and then with the edits that are on their way.
  saved: null,
  events: [],
  doubts: [],
  // An event, or [start, end] of plain time. `doubt` is the index of the place being visited.
  selection: null,
  doubt: null,
  cursor: 0,
  // The time under the mouse, and the time that is being heard.
  pointer: null,
  playhead: null,
  // While the mouse drags: the event as it would become.
  preview: null,
  start: 0,
  span: 12,
  gain: 0,
  levels: null,
  unsaved: 0,
  problem: "",
  message: "",
};

const painters = [];
let due = false;

export const onChange = (painter) => painters.push(painter);

export function update(changes = {}) {
  Object.assign(state, changes);
  if (due) return;
  due = true;
  requestAnimationFrame(() => {
    due = false;
    painters.forEach((paint) => paint());
  });
}

export const $ = (id) => document.getElementById(id);
export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
export const same = (a, b) => String(a) === String(b);
export const overlap = (a, b) => a[0] < b[1] && b[0] < a[1];

// Wider views would need much of a long recording at once. The overview shows all of it.
const [NARROWEST, WIDEST] = [0.25, 180];

export function show(start, span = state.span) {
  span = clamp(span, NARROWEST, Math.min(state.duration, WIDEST));
  update({ start: clamp(start, 0, state.duration - span), span, pointer: null });
}

// The time `around` stays where it is on the screen.
export function zoom(factor, around) {
  const share = (around - state.start) / state.span;
  show(state.start, state.span * factor);
  show(around - share * state.span);
}

// Bring a stretch into view with some context, unless it is there already.
export function reveal([start, end]) {
  const margin = state.span / 10;
  if (start < state.start + margin || end > state.start + state.span - margin) {
    show(start - Math.max((state.span - (end - start)) / 2, margin));
  }
}

export function clock(time, decimals = 2) {
  const whole = Number(time.toFixed(decimals));
  const seconds = (whole % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return `${Math.floor(whole / 60)}:${seconds}`;
}

// The server's reply, or an error with a message for the rater.
export async function ask(path, options) {
  const response = await fetch(path, options).catch(() => null);
  if (response?.ok) return response;
  if (response?.status === 409) throw new Error(await response.text());
  throw new Error(
    "The server has stopped. Run the same breathbench review command again: " +
      "this browser keeps your edits until then.",
  );
}
