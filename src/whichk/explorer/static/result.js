// A finished run: the verdict, the slider over k, and the downloads.

import { ask, Frames, Lane, request } from "./api.js";
import { $, element, items, save, setSlider } from "./dom.js";
import { withControls } from "./remedies.js";

const slider = $("#k");
const evidence = new Lane($("#evidence-problem"), $("#evidence"));
let frames, path, stem;

export function start() {
  slider.oninput = () => move(slider.valueAsNumber);
  $("#evidence-box").ontoggle = showEvidence;
  offer("labels", () => $("#format").value);
  offer("report", () => ".html");
  offer("python", () => ".py");
}

export async function show(runPath, verdict, name, signal) {
  const load = (k, signal) => ask(`${runPath}/at`, { query: { k }, signal });
  const first = await load(verdict.shown, signal);
  [path, stem] = [runPath, name.replace(/(\.\w{1,8})?(\.gz)?$/, "")];
  frames = new Frames({ load, paint, low: 1, high: verdict.top, problem: $("#k-problem"), busy: $("#at-k") });
  frames.add(first.k, first);
  for (const place of document.querySelectorAll("#result .table-name")) place.textContent = name;
  $("#extent").textContent = verdict.extent;
  $("#headline").textContent = verdict.headline;
  $("#main-reason").textContent = verdict.reasons[0];
  $("#why").textContent = `Why k = ${verdict.k}`;
  $("#reasons").replaceChildren(...items(verdict.reasons));
  $("#notes").replaceChildren(...verdict.notes.map((note) => element("li", {}, ...withControls(note))));
  $("#candidates").replaceChildren(
    ...verdict.candidates.map(({ k, label }) => element("button", { value: k, onclick: () => move(k) }, label)),
  );
  $("#download-problem").textContent = "";
  $("#evidence").replaceChildren();
  slider.max = verdict.top;
  await move(first.k);
  showEvidence();
}

export const pause = () => frames?.stop();
export const resume = () => frames?.resume();

export function forget() {
  pause();
  evidence.stop();
  frames = undefined;
}

function move(k) {
  setSlider(slider, k);
  $("#download-k").textContent = k;
  for (const chip of $("#candidates").children) chip.ariaPressed = Number(chip.value) === k;
  return frames.show(k);
}

function paint(frame) {
  $("#k-figures").replaceChildren(...frame.figures);
  $("#diagnosis").replaceChildren(...items(frame.diagnosis));
  $("#python").textContent = frame.python;
  $("#clusters").replaceChildren(
    ...frame.clusters.map(({ color, ink, rows, traits }, number) => {
      const badge = element("span", { className: "badge", style: `background: ${color}; color: ${ink}` }, number);
      const size = element("td", { className: "number" }, rows.toLocaleString("en"));
      return element("tr", {}, element("td", {}, badge), size, element("td", {}, traits || "Near the average"));
    }),
  );
}

function showEvidence() {
  if (!$("#evidence-box").open || $("#evidence").children.length) return;
  evidence.run(async (signal) => $("#evidence").append(...(await ask(`${path}/evidence`, { signal })).figures));
}

/** A download is for the slider's k, even if its pictures are still on their way. */
function offer(what, ending) {
  const lane = new Lane($("#download-problem"), $(`#get-${what}`));
  lane.busy.onclick = () =>
    lane.run(async (signal) => {
      const query = { k: slider.value, format: ending() };
      const name = `${stem}-k${query.k}-${what}${query.format}`;
      save(await (await request(`${path}/${what}`, { query, signal })).blob(), name);
    });
}
