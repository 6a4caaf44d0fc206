// The settings of a run: the columns, their scaling, and how k is chosen.

import * as columns from "./columns.js";
import { $, bound, values } from "./dom.js";

const form = $("#settings");
let model; // the saved one to refit: its file's name and text

export function start(setup, run) {
  columns.start(setup);
  for (const name of ["from", "to"]) bound(form[name], setup.ranges.k);
  $("#settings-box").open = matchMedia("(min-width: 62rem)").matches;
  form.onchange = async ({ target }) => {
    if (target.type === "file") {
      const [file] = target.files;
      model = file ? { name: file.name, text: await file.text() } : model;
      target.value = "";
    }
    arrange();
    if (isComplete()) run();
    else if (target === form.way) $("input", $(`[data-ways="${form.way.value}"]`)).focus();
  };
}

export function show(table, isReread) {
  if (!isReread) {
    form.reset();
    model = undefined;
  }
  columns.show(table, isReread);
  arrange();
}

export function chosen() {
  const way = isComplete() ? form.way.value : "evidence";
  return way === "like" ? { like: model } : { ...values(form), ...columns.chosen(), way };
}

/** Shows only the controls that the way of choosing k has a use for. */
function arrange() {
  for (const part of form.querySelectorAll("[data-ways]")) part.hidden = !part.dataset.ways.includes(form.way.value);
  $("#model-name").textContent = model?.name ?? "";
}

const isComplete = () => ({ evidence: true, distance: form.max_distance.value, like: model })[form.way.value];
