// Playing a stretch. Its samples are fetched a chunk at a time, a little ahead of the ear.

import { ask, onChange, review, show, state, update } from "./state.js";

const { rate, chunk } = review.sound;
// Seconds from asking for sound to hearing it.
const LEAD = 0.08;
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
  // `zero` is the sample of the output's clock at which the recording would have begun, and
  // `queued` is the sample of the recording up to which sound is on its way.
  const mine = (playing = { sources: [], zero: -Infinity, first, last, queued: first });
  const { number } = state;
  const fetched = async (index) =>
    index * chunk < last && new Float32Array(await (await ask(`${number}/samples/${index}`)).arrayBuffer());
  try {
    let index = Math.floor(first / chunk);
    // Two at the start, since the first may hold only a moment.
    const ready = await Promise.all([fetched(index), fetched(index + 1)]);
    await context.resume();
    for (; mine.queued < last; index++) {
      const whole = ready.shift() || (await fetched(index));
      if (playing !== mine) return;
      const samples = whole.subarray(mine.queued % chunk, last - index * chunk);
      const buffer = new AudioBuffer({ length: samples.length, sampleRate: rate });
      buffer.copyToChannel(samples, 0);
      const source = new AudioBufferSourceNode(context, { buffer });
      source.connect(amplifier);
      // A chunk that comes late makes a pause, so that nothing goes unheard.
      const now = Math.round(context.currentTime * rate);
      if (mine.zero + mine.queued < now) mine.zero = now + LEAD * rate - mine.queued;
      source.start((mine.zero + mine.queued) / rate);
      mine.sources = [...mine.sources.slice(-1), source];
      if (mine.queued === first) requestAnimationFrame(() => follow(mine));
      mine.queued += samples.length;
      const spare = (mine.zero + mine.queued - now - chunk / 2) / rate;
      if (spare > 0) await new Promise((wake) => setTimeout(wake, 1000 * spare));
      if (playing !== mine) return;
    }
    if (first >= last) stop();
  } catch (error) {
    if (playing === mine) stop();
    update({ message: error.message });
  }
}

function follow(mine) {
  if (playing !== mine) return;
  const heard = Math.min(context.currentTime - (context.outputLatency ?? 0) - mine.zero / rate, mine.queued / rate);
  if (heard >= mine.last / rate) return stop();
  const edge = state.start + state.span;
  if (state.playhead !== null && state.playhead <= edge && heard > edge) show(heard - state.span / 20);
  update({ playhead: Math.max(heard, mine.first / rate) });
  requestAnimationFrame(() => follow(mine));
}
