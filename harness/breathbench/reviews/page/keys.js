// The keys. This one table binds them and shows them, each as a button too.

import { accept, nudge, redo, relabel, remove, split, take, undo } from "./editing.js";
import { listen, listenOn, mark, open, toDoubt, toEvent } from "./moving.js";
import { stop } from "./player.js";
import { $, clamp, onChange, review, state, update, zoom } from "./state.js";

// In seconds.
const NUDGE = 0.01;
const OTHER_NAMES = {
  " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", PageUp: "[", PageDown: "]",
  Enter: "A", Delete: "D", Backspace: "D", Escape: "Esc", "=": "+", "-": "−",
};
// Holding down any other key would run through the recording unseen.
const REPEATING = "Q W E R + − ↑ ↓ ← →".split(" ");

const amplify = (change) => update({ gain: clamp(state.gain + change, $("gain").min, $("gain").max) });

function magnify(factor) {
  const { selection, start, span, cursor } = state;
  const focus = selection ? (selection[0] + selection[1]) / 2 : cursor;
  zoom(factor, focus >= start && focus <= start + span ? focus : start + span / 2);
}

function acceptAndGoOn() {
  const atDoubt = state.doubt !== null || !state.selection;
  accept();
  atDoubt ? toDoubt(1) : toEvent(1);
}

function side(rater) {
  if (!state.saved.raters.length) return;
  if (state.doubt !== null) take(rater);
  toDoubt(1);
}

const GROUPS = {
  Go: [
    ["next, previous doubt", { N: () => toDoubt(1), P: () => toDoubt(-1) }],
    ["event", { "←": () => toEvent(-1), "→": () => toEvent(1) }],
    ["recording", { "[": () => open(state.number - 1), "]": () => open(state.number + 1) }],
    ["select nothing", { Esc: () => (stop(), update({ selection: null, doubt: null })) }],
  ],
  Listen: [
    ["play in context", { Space: () => listen() }],
    ["play it alone", { O: () => listen(0) }],
    ["listen on, or stop", { L: listenOn }],
    ["amplify", { "↑": () => amplify(6), "↓": () => amplify(-6) }],
  ],
  Decide: [
    ["accept and go on", { A: acceptAndGoOn }],
    ["take a rater’s side", { 1: () => side(0), 2: () => side(1) }],
    ["delete", { D: remove }],
    ["undo, redo", { Z: undo, Y: redo }],
    ["mark as reviewed", { M: mark }],
  ],
  "Label as": Object.keys(review.classes).map((label) => [label, { [label[0].toUpperCase()]: () => relabel(label) }]),
  Adjust: [
    ["split", { X: split }],
    ["move the start", { Q: () => nudge(0, -NUDGE), W: () => nudge(0, NUDGE) }],
    ["move the end", { E: () => nudge(1, -NUDGE), R: () => nudge(1, NUDGE) }],
    ["zoom", { "+": () => magnify(1 / 1.5), "−": () => magnify(1.5) }],
  ],
};
const actions = new Map(Object.values(GROUPS).flat().flatMap(([, keys]) => Object.entries(keys)));

function run(key) {
  update({ message: "" });
  if (state.saved || "[]".includes(key)) actions.get(key)();
}

const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));

for (const [title, lines] of Object.entries(GROUPS)) {
  const group = add($("keys"), "div");
  add(group, "h3", { textContent: title });
  for (const [text, keys] of lines) {
    const line = add(group, "p");
    for (const key of Object.keys(keys)) {
      const button = add(line, "button", { textContent: key, title: text, onclick: () => run(key) });
      button.style.borderColor = review.classes[text] ?? "";
    }
    add(line, "span", { textContent: text });
    if (1 in keys) onChange(() => (line.hidden = !state.saved?.raters.length));
  }
}

addEventListener("keydown", (event) => {
  const { target, ctrlKey, metaKey, altKey, shiftKey } = event;
  if ($("finished").open) return;
  if (target.matches("input:not([type=range])")) {
    return void (["Enter", "Escape"].includes(event.key) && target.blur());
  }
  // Without Latin letters, a key counts by its position.
  const foreign = /^[^\x00-\u024f]$/.test(event.key) && event.code.startsWith("Key");
  let key = foreign ? event.code.at(-1) : (OTHER_NAMES[event.key] ?? event.key.toUpperCase());
  // Many keyboards need AltGr or Option for a bracket.
  const command = (ctrlKey && !altKey) || metaKey || (altKey && !"[]".includes(key));
  const activates = event.key === "Enter" && target.matches("button, a");
  if (activates || !actions.has(key) || (command && !"ZY".includes(key))) return;
  if (key === "Z" && shiftKey) key = "Y";
  event.preventDefault();
  if (!event.repeat || REPEATING.includes(key)) run(key);
});

// After a click, Enter goes back to being a key of the page.
addEventListener("click", ({ detail, target }) => detail && target.closest("button, a")?.blur());
