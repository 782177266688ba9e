// The waveform and the spectrogram, from tiles that are fetched as they come into view.

import { amplification } from "./player.js";
import { ask, clamp, review, state, update } from "./state.js";

const { rate, columns, rows, steps } = review.sound;
const MOST_KEPT = 160;
// A browser opens six connections, and edits must never wait behind pictures.
const MOST_AT_ONCE = 3;
const SHADES = [[8, 8, 22], [46, 22, 96], [128, 38, 124], [214, 76, 96], [250, 156, 96], [253, 246, 200]];
const tiles = new Map();
const fetching = new Set();

const address = (step, index) => `${state.number}/tile/${step}/${index}`;

async function request(path) {
  if (tiles.has(path) || fetching.has(path) || fetching.size >= MOST_AT_ONCE) return;
  fetching.add(path);
  try {
    const bytes = await (await ask(path)).arrayBuffer();
    tiles.set(path, { extremes: new Float32Array(bytes, 0, 2 * columns), cells: new Uint8Array(bytes, 8 * columns) });
    if (tiles.size > MOST_KEPT) tiles.delete(tiles.keys().next().value);
  } catch (error) {
    if (!state.problem) update({ message: error.message });
    await new Promise((wake) => setTimeout(wake, 2000));
  }
  fetching.delete(path);
  update();
}

// Amplifying brings the brightest shade down towards the background.
function picture(tile) {
  const { floor, top } = state.levels;
  const range = Math.max(top - floor - state.gain * 1.5, 30);
  if (tile.range !== range) {
    const shades = Uint32Array.from({ length: 256 }, (_, cell) => {
      const at = clamp((cell - floor) / range, 0, 0.999) ** 0.8 * (SHADES.length - 1);
      const [low, high] = SHADES.slice(Math.floor(at));
      const [red, green, blue] = low.map((value, i) => value + (high[i] - value) * (at % 1));
      return (255 << 24) | (blue << 16) | (green << 8) | red;
    });
    const image = new ImageData(columns, rows);
    const pixels = new Uint32Array(image.data.buffer);
    for (let i = 0; i < pixels.length; i++) pixels[i] = shades[tile.cells[i]];
    tile.canvas ??= new OffscreenCanvas(columns, rows);
    tile.canvas.getContext("2d").putImageData(image, 0, 0);
    tile.range = range;
  }
  return tile.canvas;
}

// Draws into two bands of `pen`, where `x` places a time. Returns whether nothing is missing.
export function drawSound(pen, x, wave, spectrum, colours) {
  if (!state.levels) return false;
  const perPixel = rate / (x(1) - x(0));
  const step = steps.findLast((step) => step <= perPixel * 1.5) ?? steps[0];
  const indices = (step, from, to) => {
    const [first, last] = [from, Math.min(to, state.duration)].map((time) => Math.floor((Math.max(time, 0) * rate) / step / columns));
    return Array.from({ length: last - first + 1 }, (_, i) => first + i);
  };
  const draw = (step, index) => {
    const tile = tiles.get(address(step, index));
    if (!tile) return;
    const [left, right] = [index, index + 1].map((edge) => Math.round(x((edge * columns * step) / rate)));
    pen.drawImage(picture(tile), left, spectrum.top, right - left, spectrum.height);
    pen.fillStyle = colours.tint;
    pen.fillRect(left, wave.top, right - left, wave.height);
    const scale = 1.9 * amplification();
    const y = (sample) => wave.top + (wave.height / 2) * (1 - clamp(sample * scale, -1, 1));
    const at = (column) => left + ((right - left) * column) / (columns - 1);
    pen.beginPath();
    for (let i = 0; i < columns; i++) pen.lineTo(at(i), y(tile.extremes[2 * i + 1]) - 0.5);
    for (let i = columns - 1; i >= 0; i--) pen.lineTo(at(i), y(tile.extremes[2 * i]) + 0.5);
    pen.fillStyle = colours.faint;
    pen.fill();
  };
  const end = state.start + state.span;
  const needed = indices(step, state.start, end);
  const complete = needed.every((index) => tiles.has(address(step, index)));
  // Until a new zoom's tiles come, those of its neighbours stand in.
  for (const shown of complete ? [step] : [4 * step, step / 2, 2 * step, step]) {
    indices(shown, state.start, end).forEach((index) => draw(shown, index));
  }
  const nearby = indices(step, state.start - state.span / 2, end + state.span);
  [...needed, ...nearby].forEach((index) => request(address(step, index)));
  return complete;
}
