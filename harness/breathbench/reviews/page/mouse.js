// Selecting, adding and moving with the mouse, and scrolling and zooming with its wheel.

import { place } from "./editing.js";
import { play } from "./player.js";
import { $, clamp, overlap, same, show, state, update, zoom } from "./state.js";
import { GUTTER, layout } from "./timeline.js";

// In pixels: how near an edge is near enough to take it, and how far a click may wander.
const [REACH, STILL] = [5, 3];
const canvas = $("timeline");
let drag = null;

// What is under the mouse. Over the sound, the events of every lane count, the selected one first.
function under({ offsetX, offsetY }) {
  const { x, time, lanes } = layout();
  const label = lanes.find(({ top, height }) => offsetY >= top && offsetY < top + height)?.label;
  const at = clamp(Math.round(time(offsetX) * 1000) / 1000, 0, state.duration);
  const near = [time(offsetX - REACH), time(offsetX + REACH)];
  const events = state.events.filter((event) => (!label || event[2] === label) && overlap(event, near));
  const holds = (event) => event[0] <= at && at < event[1];
  const rank = (event) => 2 * same(event, state.selection) + holds(event);
  const edges = events.sort((a, b) => rank(b) - rank(a)).flatMap((event) => {
    const edge = at < (event[0] + event[1]) / 2 ? 0 : 1;
    return Math.abs(x(event[edge]) - offsetX) <= REACH ? [{ old: event, fixed: event[1 - edge] }] : [];
  });
  const shortest = events.filter(holds).sort((a, b) => a[1] - a[0] - (b[1] - b[0]))[0];
  return { at, label, event: shortest ?? edges[0]?.old, ...edges[0] };
}

function select(selection, changes = {}) {
  const doubt = state.doubts[state.doubt];
  const stays = doubt && selection && overlap(selection, [doubt.start, doubt.end]);
  update({ selection, doubt: stays ? state.doubt : null, message: "", ...changes });
}

canvas.addEventListener("pointerdown", (event) => {
  if (event.button || event.offsetX < GUTTER || !state.saved) return;
  canvas.setPointerCapture(event.pointerId);
  drag = { ...under(event), x: event.offsetX };
});

canvas.addEventListener("pointermove", (event) => {
  const { at, old, label } = under(event);
  state.pointer = at;
  if (!drag) canvas.style.cursor = old ? "col-resize" : label ? "cell" : "crosshair";
  else if (state.preview || Math.abs(event.offsetX - drag.x) > STILL) {
    const [anchor, kind] = [drag.fixed ?? drag.at, drag.old?.[2] ?? drag.label];
    const preview = [Math.min(anchor, at), Math.max(anchor, at), ...(kind ? [kind] : [])];
    update({ preview, selection: drag.old ?? null });
  }
});

canvas.addEventListener("pointerup", () => {
  const { preview } = state;
  if (drag && !preview) select(drag.event ?? null, { cursor: drag.at });
  else if (drag && preview[2]) {
    select(drag.old ?? null);
    place(preview, drag.old);
  } else if (drag) select(preview);
});

canvas.addEventListener("lostpointercapture", () => {
  drag = null;
  update({ preview: null });
});
canvas.addEventListener("pointerleave", () => (state.pointer = null));
canvas.addEventListener("dblclick", () => state.selection && play(...state.selection));

canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const { time, width } = layout();
  // A pinch on a trackpad arrives as small steps with Ctrl.
  if (event.ctrlKey || event.metaKey) {
    zoom(Math.exp(clamp(event.deltaY, -25, 25) / 100), time(event.offsetX));
  } else {
    const pixels = Math.abs(event.deltaX) > Math.abs(event.deltaY) ? event.deltaX : event.deltaY;
    show(state.start + (pixels / (width - GUTTER)) * state.span);
  }
}, { passive: false });

for (const type of ["pointerdown", "pointermove"]) {
  $("overview").addEventListener(type, ({ buttons, offsetX, pointerId, target }) => {
    if (type === "pointerdown") target.setPointerCapture(pointerId);
    if (buttons && target.hasPointerCapture(pointerId)) {
      show((offsetX / target.clientWidth) * state.duration - state.span / 2);
    }
  });
}
