// The changes that a rater can make, and undoing them.

import { save } from "./saving.js";
import { clamp, overlap, reveal, same, state, update } from "./state.js";

// In seconds.
const [SHORTEST, NEAR] = [0.005, 0.1];
// Events of one class that touch are scored as one, so a split leaves this much between them.
const SPLIT_GAP = 0.01;
const histories = new Map();

const rounded = (time) => clamp(Math.round(time * 1e6) / 1e6, 0, state.duration);
const span = (doubt) => [doubt.start, doubt.end];

function history() {
  if (!histories.has(state.name)) histories.set(state.name, { done: [], undone: [] });
  return histories.get(state.name);
}

function missingFrom(events, others) {
  const known = new Set(others.map(String));
  return events.filter((event) => !known.has(String(event)));
}

// Make `events` the labels. That settles the doubtful places that the change is about.
function commit(events, selection, accepted = false) {
  const [remove, add] = [missingFrom(state.events, events), missingFrom(events, state.events)];
  const touched = (doubt) =>
    [...remove, ...add].some((event) => doubt.labels.includes(event[2]) && overlap(event, span(doubt)));
  // One long event can be in several disagreements, and each needs its own decision.
  const settle = state.doubts.flatMap((doubt, index) => {
    const here = index === state.doubt;
    const settles = (here && accepted) || ((here || !state.saved.raters.length) && touched(doubt));
    return settles && !doubt.settled ? [index] : [];
  });
  update({ selection });
  if (!(remove.length || add.length || settle.length)) return;
  history().done.push({ remove, add, settle });
  history().undone = [];
  save({ remove, add, settle });
}

// What is left of an event outside a stretch.
function outside(event, [from, to]) {
  if (!overlap(event, [from, to])) return [event];
  const [start, end, label] = event;
  return [[start, from, label], [to, end, label]].filter(([a, b]) => b - a >= SHORTEST);
}

// Put an event in, in place of `old`. It joins those of its class that it overlaps, and speech
// gives way to the other sounds.
export function place([from, to, label], old = null) {
  let event = [rounded(from), rounded(to), label];
  if (!state.saved || event[1] - event[0] < SHORTEST) return;
  let others = state.events.filter((other) => !same(other, old));
  const joined = [event, ...others.filter((other) => other[2] === label && overlap(other, event))];
  others = missingFrom(others, joined);
  event = [Math.min(...joined.map((e) => e[0])), Math.max(...joined.map((e) => e[1])), label];
  const cuts = (kind) => kind !== "speech" && kind !== "ignore";
  let pieces = [event];
  if (cuts(label)) {
    others = others.flatMap((other) => (other[2] === "speech" ? outside(other, event) : [other]));
  } else if (label === "speech") {
    // Some corpora mark breaths inside speech. Those stay as they are.
    const had = (other) => old?.[2] === label && overlap(other, old) && other[0] > old[0] && other[1] < old[1];
    for (const other of others.filter((other) => cuts(other[2]) && !had(other))) {
      pieces = pieces.flatMap((piece) => outside(piece, other));
    }
  }
  commit([...others, ...pieces], pieces.find((piece) => old && overlap(piece, old)) ?? pieces[0] ?? null);
}

export function relabel(label) {
  const { selection } = state;
  if (selection) place([selection[0], selection[1], label], selection[2] ? selection : null);
  else update({ message: "First select an event, or drag on the sound to select some time." });
}

export function remove() {
  const { selection, events } = state;
  if (selection?.[2]) commit(missingFrom(events, [selection]), selection.slice(0, 2));
}

export function nudge(edge, seconds) {
  const { selection } = state;
  if (!selection) return;
  const moved = selection.with(edge, rounded(selection[edge] + seconds));
  if (selection[2]) place(moved, selection);
  else if (moved[0] < moved[1]) update({ selection: moved });
}

// Under the mouse, or else at the cursor, or else in the middle.
export function split() {
  const inside = (event, time) => time > event[0] + SPLIT_GAP && time < event[1] - SPLIT_GAP;
  const under = state.events.find((event) => inside(event, state.pointer ?? state.cursor));
  const event = state.selection?.[2] ? state.selection : under;
  if (!event) return;
  const [start, end, label] = event;
  const time = [state.pointer, state.cursor, (start + end) / 2].find((time) => inside(event, time));
  if (time === undefined) return;
  const halves = [[start, rounded(time - SPLIT_GAP / 2), label], [rounded(time + SPLIT_GAP / 2), end, label]];
  commit([...missingFrom(state.events, [event]), ...halves], halves[1]);
}

export const accept = () => commit(state.events, state.selection, true);

// At a disagreement, make the classes in question as one rater has them.
export function take(rater) {
  const { start, end, labels } = state.doubts[state.doubt];
  const events = state.events.filter((event) => !labels.includes(event[2]));
  for (const label of labels) {
    const [ours, theirs] = [state.events, state.saved.raters[rater][1]].map((side) => side.filter((e) => e[2] === label));
    // Edges just outside belong to it too, or slivers would be left between the two versions.
    const edges = [...ours, ...theirs].flatMap((event) => event.slice(0, 2));
    const near = edges.filter((edge) => edge >= start - NEAR && edge <= end + NEAR);
    const [from, to] = [Math.min(start, ...near), Math.max(end, ...near)];
    let kept = ours.flatMap((event) => outside(event, [from, to]));
    for (const [first, last] of theirs.filter((event) => overlap(event, [from, to]))) {
      // The part inside joins what it continues outside.
      const before = first < from && kept.find((event) => event[1] === from);
      const after = last > to && kept.find((event) => event[0] === to);
      kept = missingFrom(kept, [before, after]);
      kept.push([before ? before[0] : Math.max(first, from), after ? after[1] : Math.min(last, to), label]);
    }
    events.push(...kept);
  }
  commit(events, state.selection, true);
}

export function restore() {
  const { remove, add } = state.saved.savedOver;
  commit([...missingFrom(state.events, [...remove, ...add]), ...add], null);
}

function travel(from, to, reversed) {
  const edit = from.pop();
  if (!edit) return;
  to.push(edit);
  const change = reversed ? { remove: edit.add, add: edit.remove, reopen: edit.settle } : edit;
  const doubt = edit.settle[0] ?? null;
  const where = change.add.at(-1) ?? change.remove[0]?.slice(0, 2) ?? span(state.doubts[doubt]);
  update({ selection: where, doubt });
  reveal(where);
  save(change);
}

export const undo = () => travel(history().done, history().undone, true);
export const redo = () => travel(history().undone, history().done, false);
