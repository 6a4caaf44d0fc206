// The tables of a result.

import { element, isolated } from "./dom.js";

const aside = (text) => element("small", {}, ...isolated(text));

const badge = ({ color, ink }, label) => element("span", { className: "badge", style: `background: ${color}; color: ${ink}` }, label);

function table(className, header, rows) {
  const head = element("thead", {}, element("tr", {}, ...header.map((parts) => element("th", {}, ...[parts].flat()))));
  const whole = element("table", { className }, head, element("tbody", {}, ...rows));
  return element("div", { className: "scroll", tabIndex: 0 }, whole);
}

export function plainTable([header, ...rows], chosen) {
  const row = (cells) =>
    element("tr", { className: cells[0] === chosen ? "chosen" : "" }, ...cells.map((text) => element("td", {}, ...isolated(text))));
  return table("plain", header, rows.map(row));
}

export function clusterRows(clusters, noun, rename) {
  return clusters.map((cluster, label) => {
    const { name, rows, share, traits, rule } = cluster;
    const onchange = ({ target }) => rename(label, target.value);
    const ariaLabel = `Name of ${noun} ${label}`;
    const field = element("input", { value: name, placeholder: "Add a name", ariaLabel, dir: "auto", onchange });
    return element(
      "tr",
      {},
      element("td", {}, element("div", { className: "named" }, badge(cluster, label), clusters.length > 1 ? field : "")),
      element("td", { className: "number" }, rows, aside(share)),
      element("td", {}, ...traits.map((text) => element("span", { className: "trait" }, ...isolated(text))), aside(rule)),
    );
  });
}

/** Columns down and clusters across, in blocks that each fit the page. */
export function byColumn({ title, blocks, lines, remarks, has_overall, has_importance }, clusters) {
  const block = (labels, number) => {
    const columns = labels.map((label) => ({
      head: [badge(clusters[label], label), " ", element("bdi", {}, clusters[label].name)],
      cell: ({ cells: { [label]: [text, tint] } }) => element("td", { style: `background: ${tint || "none"}` }, text),
    }));
    if (has_overall) columns.push({ head: "All rows", cell: ({ overall }) => element("td", {}, overall) });
    if (has_importance && number === 0) columns.push({ head: "Importance", cell: importanceCell });
    const row = (line) => {
      const name = element("th", { scope: "row" }, element("bdi", {}, line.name), aside(line.remark));
      return element("tr", {}, name, ...columns.map(({ cell }) => cell(line)));
    };
    return table("by-column", ["Column", ...columns.map(({ head }) => head)], lines.map(row));
  };
  return [element("h2", {}, title), ...blocks.map(block), element("p", { className: "aside" }, remarks.join(" "))];
}

function importanceCell({ importance, bar }) {
  return element("td", { className: "importance", style: `--bar: ${bar}` }, importance);
}
