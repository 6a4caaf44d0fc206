// Your data: opening a table, its settings, and the run.

import { ask, Lane, request } from "./api.js";
import { $, bound, counted, element, spoken, values } from "./dom.js";
import * as result from "./result.js";

const MOST_LISTED = 300; // columns
const tab = `/api/tabs/${crypto.randomUUID()}`;
const opening = new Lane($("#open-problem"));
const running = new Lane($("#run-problem"));
let turn = 0; // numbers this tab's changes, so that the server can tell a late one from a new one
let table, ticked, source, runPath, uploadBytes;

export function start(setup) {
  uploadBytes = setup.uploadBytes;
  $("#upload-limit").textContent = `${uploadBytes / 1e6} MB`;
  for (const name of ["from", "to"]) bound($("#settings")[name], setup.ranges.k);
  $("#settings-box").open = matchMedia("(min-width: 62rem)").matches;
  for (const name of ["penguins", ...setup.shapes.map((shape) => shape.name)]) {
    $("#examples").append(element("button", { onclick: () => openExample(name) }, spoken(name)));
    $("#example").append(new Option(spoken(name), name));
  }
  $("#example").onchange = ({ target }) => target.value && openExample(target.value);
  $("#file").onchange = ({ target }) => {
    openFile(target.files[0]);
    target.value = ""; // so that the same file can be chosen again once it is mended
  };
  $("#reading").onsubmit = () => open(source, values($("#reading")));
  $("#settings").onchange = $("#again").onclick = run;
  $("#cancel").onclick = cancel;
  acceptDrops();
  addEventListener("pagehide", ({ persisted }) => {
    if (table && !persisted) request(`${tab}/`, { method: "DELETE", keepalive: true }).catch(() => {});
  });
  if (setup.given) open({ kind: "given", name: "the file" });
}

export const leave = result.pause;
export const enter = result.resume;

function acceptDrops() {
  addEventListener("dragover", (event) => {
    event.preventDefault();
    $("#data").classList.add("dragging");
  });
  addEventListener("dragleave", () => $("#data").classList.remove("dragging"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    $("#data").classList.remove("dragging");
    if (event.dataTransfer.files.length) location.hash = "#/data";
    openFile(event.dataTransfer.files[0]);
  });
}

const openExample = (name) => open({ kind: "example", name });
const openFile = (file) => file && open({ kind: "upload", name: file.name, body: file });

function open(chosen, reading) {
  const { kind, name, body } = (source = chosen);
  if (!reading) $("#reading").reset();
  $("#reading-box").hidden = kind === "example";
  if (kind !== "example") $("#example").value = "";
  running.stop(); // its table may be gone before the next answer
  result.pause();
  return opening.run(async (signal) => {
    $("#opening").textContent = `Reading ${name}…`;
    try {
      if (body?.size > uploadBytes) {
        throw new Error(`${name} is over the limit of ${uploadBytes / 1e6} MB. Open it with: whichk explore FILE`);
      }
      table = await ask(`${tab}/${++turn}/${kind}`, { method: "POST", query: { name, ...reading }, body, signal });
    } catch (error) {
      if (!signal.aborted) ($("#running").hidden ? result.resume : run)(); // carry on with the table before
      throw error;
    } finally {
      if (!signal.aborted) $("#opening").textContent = "";
    }
    showTable();
    run();
  });
}

function showTable() {
  const { name, columns, used, reasons } = table;
  ticked = new Set(used);
  const boxes = columns.slice(0, MOST_LISTED).map((column) => {
    const onchange = ({ target }) => (target.checked ? ticked.add(column) : ticked.delete(column));
    const reason = Object.hasOwn(reasons, column) ? [element("small", {}, reasons[column])] : [];
    const box = element("input", { type: "checkbox", checked: ticked.has(column), onchange });
    return element("label", {}, box, element("span", {}, column), ...reason);
  });
  if (columns.length > MOST_LISTED) {
    boxes.push(element("p", { className: "aside" }, `and ${counted(columns.length - MOST_LISTED, "more column")}`));
  }
  $("#columns").replaceChildren();
  $("#settings").reset();
  $("#columns").append(...boxes);
  $("#table-name").textContent = name;
  $("#data").classList.add("has-table");
  $("#result").hidden = true;
}

function run() {
  const { columns, used, name } = table;
  const isUsual = ticked.size === used.length && used.every((column) => ticked.has(column));
  const chosen = isUsual ? null : columns.filter((column) => ticked.has(column));
  const settings = { ...values($("#settings")), columns: chosen, table: table.turn };
  const path = (runPath = `${tab}/${++turn}`);
  result.forget();
  showProgress("Starting");
  setState("running");
  return running.run(async (signal) => {
    try {
      let state = await ask(`${path}/run`, { method: "POST", body: JSON.stringify(settings), signal });
      while (!state.verdict) {
        state = await ask(`${path}/run`, { signal });
        if (state.failure) throw new Error(state.failure);
        if (state.stage) showProgress(state.stage, state.fraction);
      }
      showProgress("Drawing");
      await result.show(path, state.verdict, name, signal);
      setState("done");
    } catch (error) {
      if (!signal.aborted) setState("stopped");
      throw error;
    }
  });
}

function cancel() {
  running.run(async () => {
    setState("stopped");
    $("#again").focus();
    $("#run-problem").textContent = "The run was cancelled.";
    await request(`${runPath}/run`, { method: "DELETE" });
  });
}

function showProgress(stage, fraction) {
  $("#stage").textContent = stage;
  if (fraction) $("#progress").value = fraction;
  else $("#progress").removeAttribute("value");
}

function setState(state) {
  $("#running").hidden = state !== "running";
  $("#stopped").hidden = state !== "stopped";
  $("#result").inert = state === "running";
  if (state !== "running") $("#result").hidden = state === "stopped";
}
