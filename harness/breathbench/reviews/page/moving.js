// Going from place to place, and from recording to recording.

import { isPlaying, play, stop } from "./player.js";
import { save, sync } from "./saving.js";
import { ask, reveal, review, same, show, state, update } from "./state.js";

// Seconds that are played on each side of a selection.
const CONTEXT = 0.5;
let usualSpan = state.span;

export async function open(number) {
  if (!review.recordings[number] || number === state.number) return;
  stop();
  // A short recording narrows the view, and the next one should not inherit that.
  if (state.span < state.duration) usualSpan = state.span;
  update({
    number, ...review.recordings[number], saved: null, events: [], doubts: [], levels: null,
    selection: null, doubt: null, cursor: 0, message: "",
  });
  show(0, usualSpan);
  history.replaceState(null, "", `#${number + 1}`);
  sync();
  while (number === state.number && !state.levels) {
    try {
      const levels = await (await ask(`${number}/levels`)).json();
      if (number === state.number) update({ levels });
    } catch (error) {
      if (number === state.number && !state.problem) update({ message: error.message });
      await new Promise((wake) => setTimeout(wake, 2000));
    }
  }
}

export function listen(context = CONTEXT) {
  const { selection, cursor, duration } = state;
  if (isPlaying()) stop();
  else if (selection) play(selection[0] - context, selection[1] + context);
  else play(cursor, duration);
}

export function listenOn() {
  if (!isPlaying()) return play(state.selection?.[0] ?? state.cursor, state.duration);
  update({ cursor: state.playhead ?? state.cursor, selection: null, doubt: null });
  stop();
}

function visit(selection, doubt, [start, end] = selection) {
  update({ selection, doubt, cursor: start });
  reveal([start, end]);
  play(start - CONTEXT, end + CONTEXT);
}

// Forwards, the next that is still open, from the top again if need be. Backwards, any.
export function toDoubt(direction) {
  const ordered = [...state.doubts.keys()].sort((a, b) => state.doubts[a].start - state.doubts[b].start);
  const here = ordered.indexOf(state.doubt);
  const isAhead = (index, place) => (here < 0 ? state.doubts[index].start >= state.cursor : place > here);
  const isOpen = (index) => !state.doubts[index].settled;
  const index = direction > 0
    ? (ordered.filter(isAhead).find(isOpen) ?? ordered.find(isOpen))
    : ordered.findLast((index, place) => !isAhead(index, place) && place !== here);
  if (index === undefined) return direction > 0 && (stop(), update({ doubt: null, selection: null }));
  const { start, end, labels } = state.doubts[index];
  const event = state.events.find((event) => same(event, [start, end, labels[0]]));
  visit(event ?? [start, end], index);
}

export function toEvent(direction) {
  const { events, selection, cursor } = state;
  const here = events.findIndex((event) => same(event, selection));
  const time = selection?.[0] ?? cursor;
  const nearest = direction > 0 ? events.find(([start]) => start >= time) : events.findLast(([start]) => start < time);
  const event = here < 0 ? nearest : events[here + direction];
  if (!event) return;
  const doubt = state.doubts.findIndex(({ start, end, labels }) => same(event, [start, end, labels[0]]));
  visit(event, doubt < 0 ? null : doubt);
}

export const isReviewed = (number) => state.statuses[number]?.status === "reviewed";

// Mark the recording as reviewed and open the next draft, or make it a draft again.
export function mark() {
  const { number, saved, doubts, statuses } = state;
  const status = isReviewed(number) ? "draft" : "reviewed";
  if (!saved) return;
  if (status === "reviewed" && saved.raters.length && doubts.some((doubt) => !doubt.settled)) {
    toDoubt(1);
    return update({ message: "A consensus needs a decision on each disagreement first." });
  }
  save({ status });
  update({ statuses: statuses.with(number, { ...statuses[number], status }) });
  if (status === "draft") return;
  const drafts = [...review.recordings.keys()].filter((other) => !isReviewed(other));
  if (drafts.length) open(drafts.find((other) => other > number) ?? drafts[0]);
  else update({ message: "Every recording is reviewed. Press Finish when you are done." });
}
