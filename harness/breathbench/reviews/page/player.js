// Playing a stretch. Its samples are fetched a chunk at a time, a little ahead of the ear.

import { ask, onChange, review, show, state, update } from "./state.js";

const { rate, chunk } = review.sound;
let [context, amplifier, playing] = [null, null, null];

// At 0 dB, the loudest sound is at half of full scale.
export const amplification = () => (10 ** (state.gain / 20) * 0.5) / (state.levels?.peak ?? 1);

function connect() {
  context = new AudioContext({ sampleRate: rate });
  amplifier = new GainNode(context);
  // It holds the speech down while the breaths come up.
  const limiter = new DynamicsCompressorNode(context, { threshold: -6, knee: 0, ratio: 20, attack: 0, release: 0.05 });
  amplifier.connect(limiter).connect(new GainNode(context, { gain: 0.5 })).connect(context.destination);
  onChange(() => (amplifier.gain.value = amplification()));
}

export function stop() {
  playing?.sources.forEach((source) => source.stop());
  playing = null;
  update({ playhead: null });
}

export const isPlaying = () => playing !== null;

export async function play(start, end) {
  stop();
  if (!context) connect();
  const [first, last] = [Math.max(start, 0), Math.min(end, state.duration)].map((time) => Math.round(time * rate));
  // `zero` is the sample of the output's clock at which the recording would have begun.
  const mine = (playing = { sources: [], zero: null, first, last });
  try {
    for (let at = first; at < last; at += chunk - (at % chunk)) {
      const index = Math.floor(at / chunk);
      const reply = await ask(`${state.number}/samples/${index}`);
      const samples = new Float32Array(await reply.arrayBuffer()).subarray(at % chunk, last - index * chunk);
      await context.resume();
      if (playing !== mine) return;
      const buffer = new AudioBuffer({ length: samples.length, sampleRate: rate });
      buffer.copyToChannel(samples, 0);
      const source = new AudioBufferSourceNode(context, { buffer });
      source.connect(amplifier);
      mine.zero ??= Math.round((context.currentTime + 0.08) * rate) - first;
      source.start((mine.zero + at) / rate);
      mine.sources = [...mine.sources.slice(-1), source];
      if (at === first) follow(mine);
      await new Promise((wake) => setTimeout(wake, 1000 * ((mine.zero + at) / rate - context.currentTime)));
    }
    if (first >= last) stop();
  } catch (error) {
    if (playing === mine) stop();
    update({ message: error.message });
  }
}

function follow(mine) {
  if (playing !== mine) return;
  const heard = context.currentTime - (context.outputLatency ?? 0) - mine.zero / rate;
  if (heard >= mine.last / rate) return stop();
  const edge = state.start + state.span;
  if (state.playhead !== null && state.playhead <= edge && heard > edge) show(heard - state.span / 20);
  update({ playhead: Math.max(heard, mine.first / rate) });
  requestAnimationFrame(() => follow(mine));
}
