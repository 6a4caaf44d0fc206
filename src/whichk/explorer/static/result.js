// A finished run: the answer, and the slider over k.

import { ask, Frames, Lane } from "./api.js";
import { $, element, items, setSlider } from "./dom.js";
import * as downloads from "./downloads.js";
import { withControls } from "./remedies.js";
import { byColumn, clusterRows, plainTable } from "./tables.js";

const slider = $("#k");
const naming = new Lane($("#name-problem"));
const extras = [];
let run; // its path, its table's name, and by k the names that were typed and those that were accepted
let frames, paintedK;

const queryAt = (k, { typed }) => ({ k, names: JSON.stringify(typed[k] ?? {}) });

/** A part that is fetched only once its box is open. */
class Extra {
  constructor(name, parts) {
    Object.assign(this, { name, parts, box: $(`#${name}-box`), place: $(`#${name}`) });
    this.lane = new Lane($(".problem", this.box), this.place);
    this.box.ontoggle = () => this.show();
  }

  show() {
    if (!frames || !this.box.open || this.box.parentElement.hidden || this.place.children.length) return;
    this.lane.run(async (signal) => this.place.append(...this.parts(await ask(`${run.path}/${this.name}`, { signal }))));
  }
}

export function start(setup) {
  slider.oninput = () => move(slider.valueAsNumber);
  // The slider's k, even if its pictures are still on their way.
  downloads.start(setup, () => ({ ...run, query: queryAt(slider.value, run) }));
  extras.push(
    new Extra("evidence", ({ figures }) => figures),
    new Extra("outliers", ({ text }) => [element("pre", { tabIndex: 0 }, text)]),
    new Extra("comparison", ({ rows, k, key, figures }) => [
      element("div", {}, plainTable(rows, String(k)), element("p", { className: "aside" }, key)),
      ...figures,
    ]),
  );
}

export async function show(path, verdict, name, signal) {
  const own = { path, name, typed: {}, accepted: {} };
  const load = (k, signal) => ask(`${path}/at`, { query: queryAt(k, own), signal });
  const first = await load(verdict.shown, signal);
  [run, paintedK] = [own, undefined];
  frames = new Frames({ load, paint, low: 1, high: verdict.top, problem: $("#k-problem"), busy: $("#at-k") });
  frames.add(first.k, first);
  for (const place of document.querySelectorAll("#result .table-name")) place.textContent = name;
  for (const part of ["extent", "headline", "lede", "why", "neighbours"]) $(`#${part}`).textContent = verdict[part];
  for (const part of ["warnings", "reasons", "notes", "bookkeeping"]) {
    $(`#${part}`).replaceChildren(...verdict[part].map((text) => element("li", {}, ...withControls(text))));
  }
  $("#candidates").replaceChildren(
    ...verdict.candidates.map(({ k, label }) => element("button", { value: k, onclick: () => move(k) }, label)),
  );
  downloads.show(name);
  $("#comparison-box").open = verdict.isDebatable;
  $("#comparison-box").parentElement.hidden = verdict.shown === 1;
  $("#outliers-box").parentElement.hidden = !verdict.hasOutliers;
  for (const extra of extras) extra.place.replaceChildren();
  slider.max = verdict.top;
  await move(first.k);
  for (const extra of extras) extra.show();
}

export const pause = () => frames?.stop();
export const resume = () => frames?.resume();

export function forget() {
  pause();
  for (const { lane } of extras) lane.stop();
  frames = undefined;
}

function move(k) {
  setSlider(slider, k);
  $("#download-k").textContent = k;
  $("#keeping").disabled = k === 1;
  for (const chip of $("#candidates").children) chip.ariaPressed = Number(chip.value) === k;
  return frames.show(k);
}

function paint(frame) {
  const { k, noun, clusters, changes } = frame;
  $("#k-figures").replaceChildren(...frame.figures);
  $("#diagnosis").textContent = frame.diagnosis.join(" ");
  $("#python").textContent = frame.python;
  for (const place of document.querySelectorAll("#at-k .noun")) place.textContent = noun;
  $("#changes").replaceChildren(...(changes ? [element("ul", {}, ...items(changes.sentences)), plainTable(changes.rows)] : []));
  $("#averages").replaceChildren(...frame.byColumn.flatMap((table) => byColumn(table, clusters)));
  if (k === paintedK) return; // only a name has changed, and the next one may be being typed
  paintedK = k;
  $("#name-problem").textContent = "";
  $("#clusters").replaceChildren(...clusterRows(clusters, noun, (label, name) => rename(k, label, name)));
}

function rename(k, label, name) {
  const [{ typed, accepted }, own] = [run, frames];
  const names = (typed[k] = { ...typed[k], [label]: name });
  naming.run(async () => {
    try {
      const frame = await own.load(k);
      if (typed[k] !== names) return;
      accepted[k] = names;
      own.add(k, frame);
      resume();
    } catch (error) {
      if (typed[k] === names) typed[k] = accepted[k];
      throw error;
    }
  });
}
