// The settings of a run: the columns, their scaling, and how k is chosen.

import { $, bound, counted, element, values } from "./dom.js";

const MOST_LISTED = 300; // columns
const form = $("#settings");
let table, ticked;

export function start(setup, run) {
  for (const name of ["from", "to"]) bound(form[name], setup.ranges.k);
  $("#settings-box").open = matchMedia("(min-width: 62rem)").matches;
  form.onchange = run;
}

/** A file that was only read again keeps the settings, and the ticks too if it has the same columns. */
export function show(opened, isReread) {
  const isAlike = isReread && ["columns", "used"].every((part) => `${opened[part]}` === `${table[part]}`);
  table = opened;
  if (isAlike) return;
  ticked = new Set(table.used);
  if (!isReread) form.reset();
  const rows = table.columns.slice(0, MOST_LISTED).map(row);
  const unlisted = table.columns.length - rows.length;
  if (unlisted) rows.push(element("p", { className: "aside" }, `and ${counted(unlisted, "more column")}`));
  $("#columns").replaceChildren(...rows);
}

export async function chosen() {
  const { columns, used } = table;
  const isUsual = ticked.size === used.length && used.every((column) => ticked.has(column));
  return { ...values(form), columns: isUsual ? null : columns.filter((column) => ticked.has(column)) };
}

function row(column) {
  const onchange = ({ target }) => (target.checked ? ticked.add(column) : ticked.delete(column));
  const reason = Object.hasOwn(table.reasons, column) ? [element("small", {}, table.reasons[column])] : [];
  const box = element("input", { type: "checkbox", checked: ticked.has(column), onchange });
  return element("label", {}, box, element("bdi", {}, column), ...reason);
}
