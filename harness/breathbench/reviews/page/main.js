// The text around the timeline, and the start. Names and labels are only ever set as text.

import { restore } from "./editing.js";
import "./keys.js";
import "./mouse.js";
import { isReviewed, mark, open } from "./moving.js";
import { stop } from "./player.js";
import { save, sync } from "./saving.js";
import { $, ask, clock, onChange, review, same, state, update } from "./state.js";

// Unchanged text is left alone, or a screen reader would say it again.
function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function standing(number) {
  const raters = state.statuses[number]?.reviewed_by.join(", ");
  return isReviewed(number) ? `reviewed${raters ? ` by ${raters}` : ""}` : "draft";
}

const links = review.recordings.map(({ name }, number) => {
  const link = Object.assign(document.createElement("a"), { href: `#${number + 1}`, title: name });
  link.append(Object.assign(document.createElement("span"), { textContent: name }), document.createElement("small"));
  $("recordings").appendChild(document.createElement("li")).append(link);
  return link;
});
let listed = [];

function showList() {
  const shown = [state.statuses, state.number, $("filter").value.toLowerCase()];
  if (shown.every((part, index) => part === listed[index])) return;
  links.forEach((link, number) => {
    say(link.lastChild, standing(number));
    link.classList.toggle("reviewed", isReviewed(number));
    link.ariaCurrent = number === state.number ? "true" : null;
    link.parentNode.hidden = !link.textContent.toLowerCase().includes(shown[2]);
  });
  const done = links.filter((_, number) => isReviewed(number)).length;
  Object.assign($("progress"), { max: links.length, value: done });
  say($("count"), `${done} of ${links.length} reviewed`);
  if (state.number !== listed[1]) links[state.number].scrollIntoView({ block: "nearest" });
  listed = shown;
}

// A headline and a hint for where the rater is.
function guidance() {
  const { doubts, saved } = state;
  const [doubt, selection] = [doubts[state.doubt], state.preview ?? state.selection];
  const left = doubts.filter((doubt) => !doubt.settled).length;
  const noun = saved.raters.length ? "disagreement" : "doubtful place";
  if (!selection) {
    return left
      ? [`${counted(left, noun)} to check.`, "N goes to the next."]
      : [`No ${noun}s${doubts.length ? " are left" : ""}.`, "L plays on, and M marks the recording as reviewed."];
  }
  const [start, end, label] = selection;
  const confidence = saved.confidences.find(([event]) => same(event, selection))?.[1];
  const sure = confidence === undefined ? "" : `, confidence ${confidence.toFixed(2)}`;
  const facts = `${clock(start)} to ${clock(end)} (${(end - start).toFixed(2)} s${sure}).`;
  if (!doubt || doubt.settled) return [label ?? "Selected", facts + (doubt ? " N goes on." : label ? "" : " B, S, C or I labels it.")];
  const [one, other] = saved.raters.map(([name]) => name);
  const choice = one ? `1 takes ${one}, 2 takes ${other}.`
    : label ? "A accepts it, D deletes it."
    : `${doubt.labels[0][0].toUpperCase()} adds a ${doubt.labels[0]}, A leaves it as it is.`;
  return [`${doubt.reason}.`, `${facts} ${choice} ${left} left.`];
}

function showRecording() {
  const { number, name, duration, saved, problem, unsaved, message, gain } = state;
  const drafters = state.statuses[number]?.drafted_by.join(", ");
  const breaths = counted(state.events.filter((event) => event[2] === "breath").length, "breath");
  document.title = `${name} · breathbench review`;
  say($("name"), name);
  say($("about"), [clock(duration, 0), breaths, standing(number), drafters && `drafted by ${drafters}`].filter(Boolean).join(" · "));
  say($("mark"), isReviewed(number) ? "Make it a draft again" : "Mark as reviewed");
  $("mark").classList.toggle("primary", !isReviewed(number));
  say($("saving"), !unsaved ? "Saved" : problem ? `${counted(unsaved, "edit")} not saved yet` : "Saving…");
  say($("problem"), problem);
  $("problem").hidden = !problem;
  $("saved-over").hidden = unsaved > 0 || !(saved?.savedOver.add.length || saved?.savedOver.remove.length);
  const [place, hint] = message || !saved ? [message, ""] : guidance();
  say($("place"), place);
  say($("hint"), hint);
  $("bar").classList.toggle("doubt", Boolean(message) || state.doubts[state.doubt]?.settled === false);
  $("gain").value = gain;
  say($("decibels"), `${gain > 0 ? "+" : ""}${gain} dB`);
}

async function finish() {
  await sync();
  if (state.unsaved) return update({ message: "Some edits are not saved yet, so the review stays open." });
  stop();
  await ask("finish", { method: "POST" }).catch(() => {});
  $("finished").showModal();
}

const linked = () => Number(location.hash.slice(1)) - 1;

say($("title"), review.title);
// A name that was typed in outlasts a reload.
$("rater").value = state.rater ||= sessionStorage.getItem("rater") ?? "";
$("rater").oninput = ({ target }) => sessionStorage.setItem("rater", (state.rater = target.value));
$("filter").oninput = () => update();
$("gain").oninput = ({ target }) => update({ gain: Number(target.value) });
$("mark").onclick = mark;
$("restore").onclick = restore;
$("keep").onclick = () => save({ keep_file: true });
$("finish").onclick = finish;
$("finished").oncancel = (event) => event.preventDefault();
addEventListener("hashchange", () => open(linked()));

Object.assign(state, await (await ask("statuses")).json());
onChange(showList);
onChange(showRecording);
open(links[linked()] ? linked() : Math.max(links.findIndex((_, number) => !isReviewed(number)), 0));
