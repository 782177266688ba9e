// Drawing the overview, and the timeline: a ruler, the sound, and a lane for each class.

import { $, clock, onChange, overlap, review, same, state, update } from "./state.js";
import { drawSound } from "./tiles.js";

export const GUTTER = 64;
const [RULER, LANE] = [22, 24];
const TICKS = [0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60];

// The bands from top to bottom, in CSS pixels, and the conversions between pixels and time.
export function layout() {
  const { clientWidth: width, clientHeight: height } = $("timeline");
  const named = [
    ...Object.keys(review.classes).map((label) => ({ title: label, label })),
    ...(state.saved?.raters ?? []).map(([name, events], index) => ({ title: `${index + 1} ${name}`, events })),
  ];
  const bottom = height - LANE * named.length;
  const wave = { top: RULER, height: Math.round((bottom - RULER) * 0.27) };
  const spectrum = { top: wave.top + wave.height, height: bottom - wave.top - wave.height };
  const lanes = named.map((lane, index) => ({ ...lane, top: bottom + LANE * index, height: LANE }));
  const scale = (width - GUTTER) / state.span;
  const x = (time) => GUTTER + (time - state.start) * scale;
  const time = (x) => state.start + (x - GUTTER) / scale;
  return { width, height, bottom, wave, spectrum, lanes, x, time };
}

function prepare(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const style = getComputedStyle(canvas);
  const names = ["ink", "faint", "rule", "tint", "accent", "doubt"];
  const colours = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle" });
  const fill = (colour, left, top, width, height, opacity = 1) => {
    Object.assign(pen, { fillStyle: colour, globalAlpha: opacity });
    pen.fillRect(left, top, width, height);
    pen.globalAlpha = 1;
  };
  const write = (text, colour, left, middle, textAlign = "left") => {
    Object.assign(pen, { fillStyle: colour, textAlign });
    pen.fillText(text, left, middle);
  };
  fill(colours.tint, 0, 0, canvas.clientWidth, canvas.clientHeight);
  return { pen, colours, fill, write };
}

function drawTimeline() {
  const { pen, colours, fill, write } = prepare($("timeline"));
  const { width, height, bottom, wave, spectrum, lanes, x } = layout();
  const view = [state.start, state.start + state.span];
  const band = (colour, [start, end], top, height, opacity) =>
    fill(colour, x(start), top, Math.max(x(end) - x(start), 1), height, opacity);
  const line = (colour, time, top, height, opacity) => fill(colour, x(time) - 0.75, top, 1.5, height, opacity);

  const complete = drawSound(pen, x, wave, spectrum, colours);
  $("timeline").ariaBusy = String(!(complete && state.saved));
  if (!complete && !state.levels) write("Reading the sound…", colours.faint, width / 2, bottom / 2, "center");

  const selection = state.preview ?? state.selection;
  const events = state.events.filter((event) => !(state.preview?.[2] && same(event, state.selection)));
  for (const lane of lanes) {
    fill(colours.rule, 0, lane.top, width, 1);
    const own = lane.events ?? [...events, state.preview].filter((event) => event?.[2] === lane.label);
    for (const event of own.filter((event) => overlap(event, view))) {
      const colour = review.classes[event[2]];
      band(colour, event, lane.top + (lane.label ? 3 : 7), lane.label ? LANE - 5 : LANE - 13);
      if (!lane.label) continue;
      band(colour, event, wave.top, wave.height, 0.2);
      if (lane.label === "ignore") band(colour, event, spectrum.top, spectrum.height, 0.45);
      if (state.span > 60) continue;
      event.slice(0, 2).forEach((edge) => line(colour, edge, spectrum.top, spectrum.height, 0.6));
    }
  }
  state.doubts.forEach(({ start, end, settled }, index) => {
    if (!overlap([start, end], view)) return;
    if (!settled) band(colours.doubt, [start, end], RULER - 5, 5);
    if (index === state.doubt) band(colours.doubt, [start, end], bottom, height - bottom, 0.22);
  });
  if (selection) {
    const lane = lanes.find((lane) => lane.label && lane.label === selection[2]);
    const [left, right] = [x(selection[0]), x(selection[1])];
    band(colours.ink, selection, wave.top, wave.height, 0.08);
    Object.assign(pen, { strokeStyle: colours.ink, lineWidth: 2 });
    if (lane) pen.strokeRect(left, lane.top + 2, right - left, LANE - 3);
    for (const edge of selection.slice(0, 2)) {
      line(colours.ink, edge, wave.top, wave.height);
      line("#fff", edge, spectrum.top, spectrum.height);
    }
  }
  line(colours.accent, state.playhead ?? state.cursor, RULER, height, state.playhead === null ? 0.7 : 1);

  const tick = TICKS.find((tick) => x(tick) - x(0) > 70) ?? TICKS.at(-1);
  for (let count = Math.ceil(view[0] / tick); count * tick < view[1]; count++) {
    fill(colours.faint, x(count * tick), 4, 1, RULER - 4, 0.5);
    write(clock(count * tick, tick < 0.1 ? 2 : tick < 1 ? 1 : 0), colours.faint, x(count * tick) + 4, 10);
  }
  fill(colours.tint, 0, 0, GUTTER, height);
  const highest = review.sound.rate / 2000;
  for (let kilohertz = 2; kilohertz < highest; kilohertz += 2) {
    write(`${kilohertz} kHz`, colours.faint, GUTTER - 8, bottom - (spectrum.height * kilohertz) / highest, "right");
  }
  for (const { title, top } of lanes) {
    fill(colours.rule, 0, top, GUTTER, 1);
    write(title.length > 8 ? `${title.slice(0, 7)}…` : title, colours.ink, 8, top + LANE / 2 + 1);
  }
}

function drawOverview() {
  const { pen, colours, fill } = prepare($("overview"));
  const { clientWidth: width, clientHeight: height } = $("overview");
  const scale = width / state.duration;
  for (const [start, end, label] of state.events) {
    fill(review.classes[label], start * scale, label === "speech" ? 13 : 9, (end - start) * scale, label === "speech" ? 10 : 18);
  }
  for (const { start, end, settled } of state.doubts) {
    if (!settled) fill(colours.doubt, start * scale, 2, Math.max((end - start) * scale, 2), 4);
  }
  const frame = [state.start * scale + 1, 1, Math.max(state.span * scale - 2, 2), height - 2];
  fill(colours.accent, ...frame, 0.1);
  Object.assign(pen, { strokeStyle: colours.accent, lineWidth: 1.5 });
  pen.strokeRect(...frame);
}

onChange(drawTimeline);
onChange(drawOverview);
new ResizeObserver(() => update()).observe($("stage"));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => update());
