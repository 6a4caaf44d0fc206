// The list of columns: which are used, what kind each is, and how much it counts.

import { $, counted, element } from "./dom.js";

const MOST_LISTED = 300;
const UNUSED_KINDS = ["identifier", "date"]; // used only if they are asked for
let allKinds, table, ticked;
let found; // the kind that whichk gives each column
const kinds = new Map(); // where the user overrules that
const weights = new Map();
const selects = new Map();

export function start(setup) {
  allKinds = setup.kinds;
}

/** A file that was only read again keeps the user's choices, if its columns are the same. */
export function show(opened, isReread) {
  const isAlike = isReread && ["columns", "used"].every((part) => `${opened[part]}` === `${table[part]}`);
  table = opened;
  if (isAlike) return;
  [ticked, found] = [new Set(table.used), new Map()];
  for (const map of [kinds, weights, selects]) map.clear();
  const rows = table.columns.slice(0, MOST_LISTED).map(row);
  const unlisted = table.columns.length - rows.length;
  if (unlisted) rows.push(element("p", { className: "aside" }, `and ${counted(unlisted, "more column")}`));
  $("#columns").replaceChildren(...rows);
  showKinds(table.kinds);
}

/** The kinds that a run went by. A column that was left out has none until it is ticked. */
export function showKinds(given) {
  for (const [column, kind] of Object.entries(given)) {
    if (kinds.has(column) || !selects.has(column)) continue;
    found.set(column, (selects.get(column).value = kind));
  }
}

export function chosen() {
  const inUse = (map) => [...map].filter(([column]) => ticked.has(column));
  const isUsual =
    ticked.size === table.used.length &&
    table.used.every((column) => ticked.has(column) && !UNUSED_KINDS.includes(kinds.get(column)));
  const columns = isUsual ? null : table.columns.filter((column) => ticked.has(column));
  return { columns, kinds: inUse(kinds), weights: inUse(weights) };
}

function row(column) {
  const box = element("input", { type: "checkbox", checked: ticked.has(column) });
  const kind = element("select", { ariaLabel: `Kind of ${column}` }, ...allKinds.map((each) => new Option(each)));
  const weight = element("input", { type: "number", min: 0, step: "any", placeholder: 1, ariaLabel: `Weight of ${column}` });
  box.onchange = () => (box.checked ? ticked.add(column) : ticked.delete(column));
  weight.onchange = () => (weight.value ? weights.set(column, weight.value) : weights.delete(column));
  kind.onchange = () => {
    kinds.delete(column);
    if (kind.value !== found.get(column)) kinds.set(column, kind.value);
    kind.classList.toggle("overruled", kinds.has(column));
    if (kind.value === "identifier") box.click();
  };
  kind.value = "";
  selects.set(column, kind);
  const reason = Object.hasOwn(table.reasons, column) ? table.reasons[column] : "";
  const label = element("label", {}, box, element("bdi", {}, column), element("small", {}, reason));
  return element("div", {}, label, element("div", { className: "treatment" }, kind, "weight", weight));
}
