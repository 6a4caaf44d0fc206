// Your data: opening a table, and running it.

import { ask, Lane, request } from "./api.js";
import { showKinds } from "./columns.js";
import { $, element, spoken, values } from "./dom.js";
import { acceptFiles, contentOf } from "./files.js";
import * as reading from "./reading.js";
import * as result from "./result.js";
import * as settings from "./settings.js";

const tab = `/api/tabs/${crypto.randomUUID()}`;
const opening = new Lane($("#open-problem"));
const running = new Lane($("#run-problem"));
let turn = 0; // numbers this tab's changes, so that the server can tell a late one from a new one
let shown; // the open table, with its source and reading options
let attempted; // the source that the reading options on the page belong to
let runPath; // of the run under way, if there is one
let uploadBytes;

export function start(setup) {
  uploadBytes = setup.uploadBytes;
  $("#upload-limit").textContent = `${uploadBytes / 1e6} MB`;
  for (const name of ["penguins", ...setup.shapes.map((shape) => shape.name)]) {
    $("#examples").append(element("button", { onclick: () => open({ kind: "example", name }) }, spoken(name)));
    $("#example").append(new Option(spoken(name), name));
  }
  $("#example").onchange = ({ target }) => target.value && open({ kind: "example", name: target.value });
  acceptFiles((file) => open({ kind: "upload", ...file }));
  settings.start(setup, run);
  result.start(setup);
  $("#reading").onsubmit = () => open(attempted, { ...values($("#reading")), afresh: true });
  $("#again").onclick = run;
  $("#dismiss").onclick = dismissRefusal;
  $("#cancel").onclick = cancel;
  // A remedy beside the result is for the table that is shown, not for the file that was refused.
  const isRemedy = ({ target }) => target.closest(".link, .problem button") && !$("#refusal").hidden;
  $("#outcome").addEventListener("click", (event) => isRemedy(event) && dismissRefusal(), { capture: true });
  addEventListener("reopen", () => open(shown.source, shown.options));
  addEventListener("pagehide", ({ persisted }) => {
    if (shown && !persisted) request(`${tab}/`, { method: "DELETE", keepalive: true }).catch(() => {});
  });
  if (setup.given) open({ kind: "given", name: setup.given });
}

export const leave = result.pause;
export const enter = result.resume;

function open(source, options = {}) {
  const { kind, name } = source;
  if (runPath) cancelRun();
  if (source !== attempted) {
    dismissRefusal();
    reading.show((attempted = source));
  }
  result.pause();
  showProgress(`Reading ${name}`);
  return opening.run(async (signal) => {
    let table;
    try {
      const body = kind === "upload" ? await contentOf(source, uploadBytes) : undefined;
      table = await ask(`${tab}/${++turn}/${kind}`, { method: "POST", query: { name, ...options }, body, signal });
    } catch (error) {
      if (!signal.aborted) refuse(error);
      throw error;
    }
    settings.show(table, source === shown?.source);
    shown = { source, options, table };
    $("#table-name").textContent = table.name;
    $("#open-remark").textContent = source.remark ?? "";
    $("#data").classList.add("has-table");
    $("#result").hidden = true;
    run();
  });
}

/** Says why the attempted file is not open, beside its reading options, and which table is still there. */
function refuse(error) {
  hideProgress();
  result.resume();
  $("#refused").textContent = attempted.name;
  $("#still").hidden = !shown;
  $("#still-shown").textContent = shown?.table.name;
  $("#refusal").hidden = false;
  $("#still").before($("#reading"));
  reading.offer(error);
  $("#refusal").focus({ preventScroll: true });
  scrollTo(0, 0);
}

function dismissRefusal() {
  $("#refusal").hidden = true;
  $("#settings-box").before($("#reading"));
  reading.show((attempted = shown?.source), shown?.options, shown?.table);
  $("#example").value = attempted?.kind === "example" ? attempted.name : "";
}

function run() {
  const path = (runPath = `${tab}/${++turn}`);
  opening.stop();
  dismissRefusal();
  result.forget();
  $("#stopped").hidden = true;
  showProgress("Starting");
  return running.run(async (signal) => {
    try {
      const body = JSON.stringify({ ...settings.chosen(), table: shown.table.turn });
      let state = await ask(`${path}/run`, { method: "POST", body, signal });
      while (!state.verdict) {
        state = await ask(`${path}/run`, { signal });
        if (state.stage) showProgress(state.stage, state.fraction);
      }
      showProgress("Drawing");
      showKinds(state.verdict.kinds);
      await result.show(path, state.verdict, shown.table.name, signal);
      endRun(true);
    } catch (error) {
      if (!signal.aborted) endRun(false);
      throw error;
    }
  });
}

function endRun(hasResult) {
  runPath = undefined;
  hideProgress();
  $("#result").hidden = !hasResult;
  $("#stopped").hidden = hasResult;
  if (!hasResult) $("#stopped").scrollIntoView({ block: "center" });
}

function cancelRun() {
  running.stop();
  request(`${runPath}/run`, { method: "DELETE" }).catch(() => {}); // a run that is gone needs no stopping
  $("#run-problem").textContent = "The run was cancelled.";
  endRun(false);
}

function cancel() {
  if (runPath) {
    cancelRun();
    $("#again").focus();
  } else {
    opening.stop();
    $("#open-problem").textContent = "Reading it was cancelled.";
    refuse({});
  }
}

function showProgress(stage, fraction) {
  $("#running").hidden = false;
  $("#result").inert = true;
  $("#stage").textContent = stage;
  if (fraction) $("#progress").value = fraction;
  else $("#progress").removeAttribute("value");
}

function hideProgress() {
  $("#running").hidden = true;
  $("#result").inert = false;
}
