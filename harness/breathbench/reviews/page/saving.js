// Each edit goes into the browser's storage first, and leaves it once the server has saved it.
// So it outlives a closed tab or a stopped server, and any tab of this review may send it.

import { ask, review, state, update } from "./state.js";

const OUTBOX = `${review.key} edit `;
const ADDRESS = `${review.key} address`;
const numbers = new Map(review.recordings.map(({ name }, number) => [name, number]));
let [latest, running, again] = [0, null, false];

function outbox() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(OUTBOX)).sort();
  const entries = keys.map((key) => ({ key, ...JSON.parse(localStorage.getItem(key)) }));
  return entries.filter(({ name }) => numbers.has(name));
}

const unsent = (name) => outbox().filter((entry) => entry.name === name);

function post(name, entries, keepalive = false) {
  const body = JSON.stringify(entries.map(({ edit }) => edit));
  return ask(`${numbers.get(name)}/labels`, { method: "POST", body, keepalive });
}

export function save(change) {
  const edit = { id: crypto.randomUUID().slice(-12), start: state.saved.start, rater: state.rater, ...change };
  latest = Math.max(Date.now(), latest + 1);
  localStorage.setItem(`${OUTBOX}${latest} ${edit.id}`, JSON.stringify({ name: state.name, edit }));
  showUnsent();
  sync();
}

function showUnsent() {
  const events = new Map(state.saved?.segments.map((event) => [String(event), event]));
  const doubts = (state.saved?.doubts ?? []).map((doubt) => ({ ...doubt }));
  for (const { edit } of state.saved ? unsent(state.name) : []) {
    edit.remove?.forEach((event) => events.delete(String(event)));
    edit.add?.forEach((event) => events.set(String(event), event));
    doubts.forEach((doubt, index) => {
      doubt.settled = edit.settle?.includes(index) || (doubt.settled && !edit.reopen?.includes(index));
    });
  }
  const { selection } = state;
  update({
    events: [...events.values()].sort((a, b) => a[0] - b[0] || a[1] - b[1]),
    doubts,
    selection: selection?.[2] && !events.has(String(selection)) ? null : selection,
    unsaved: outbox().length,
  });
}

async function exchange(name) {
  const entries = unsent(name);
  const reply = await (entries.length ? post(name, entries) : ask(`${numbers.get(name)}/labels`));
  const saved = await reply.json();
  entries.forEach(({ key }) => localStorage.removeItem(key));
  if (saved.messages.length) update({ message: saved.messages.join(" ") });
  if (name === state.name) update({ saved });
  showUnsent();
}

// Send what is waiting, and fetch what others have changed. One file's fault holds up no other.
export function sync() {
  again = true;
  return (running ??= (async () => {
    while (again) {
      again = false;
      let problem = "";
      const failed = (error) => void (problem = error.message);
      for (const name of new Set([...outbox().map((entry) => entry.name), state.name])) {
        await exchange(name).catch(failed);
      }
      await ask("statuses").then((reply) => reply.json()).then(update).catch(failed);
      update({ problem });
    }
    running = null;
  })());
}

setInterval(() => (!document.hidden || state.unsaved) && sync(), 2000);
addEventListener("focus", sync);
addEventListener("pagehide", () => {
  for (const name of new Set(outbox().map((entry) => entry.name))) {
    post(name, unsent(name), true).catch(() => {});
  }
});

// A restarted server has a new token, which the tab that it opens passes on to the older ones.
localStorage.setItem(ADDRESS, location.pathname);
addEventListener("storage", ({ key, newValue }) => {
  if (key === ADDRESS && newValue && newValue !== location.pathname) {
    location.replace(newValue + location.hash);
  }
});
