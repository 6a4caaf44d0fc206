// What the user can take away.

import { Lane, request } from "./api.js";
import { $, save, values } from "./dom.js";

/** `current` gives the run's path, its table's name, and the query for the slider's k. */
export function start(setup, current) {
  $("#dialect").append(...setup.dialects.map((dialect) => new Option(dialect)));
  const endings = { labels: () => $("#format").value, report: ".html", python: ".py", model: ".json", sql: ".sql" };
  for (const [what, ending] of Object.entries(endings)) {
    const lane = new Lane($("#download-problem"), $(`#get-${what}`));
    lane.busy.onclick = () =>
      lane.run(async (signal) => {
        const { path, name, query: at } = current();
        const format = ending.call?.() ?? ending;
        const sql = { dialect: $("#dialect").value, table: $("#sql-table").value || stemOf(name) };
        const query = { ...at, ...values($("#extras")), ...sql, format };
        const content = await (await request(`${path}/${what}`, { query, signal })).blob();
        save(content, `${stemOf(name)}-k${at.k}-${what}${format}`);
      });
  }
}

export function show(name) {
  $("#sql-table").placeholder = stemOf(name);
  $("#download-problem").textContent = "";
}

const stemOf = (name) => name.replace(/(\.\w{1,8})?(\.gz)?$/, "");
