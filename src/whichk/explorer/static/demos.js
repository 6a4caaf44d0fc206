// The four demos. Each has a form that describes its data, and a stage.

import { ask, Frames, Lane } from "./api.js";
import { $, bound, element, setSlider, spoken, values } from "./dom.js";

const STEP_MILLISECONDS = 700;
const demos = {};
let current;

class Demo {
  frames; // of the last data that was valid
  isLoaded = false;
  loading;

  constructor(article, { shapes, ranges }) {
    const form = $("#recipe").content.firstElementChild.cloneNode(true);
    Object.assign(this, { article, form, ranges, lane: new Lane($(".problem", form), $(".stage", article)) });
    $("header", article).after(form);
    form.shape.append(...shapes.map(({ name }) => new Option(spoken(name), name)));
    for (const name of ["clusters", "rows", "spread", "seed"]) bound(form[name], ranges[name]);
    const adoptShape = () => {
      const { about, clusters, rows } = shapes[form.shape.selectedIndex];
      $(".about", form).textContent = about;
      [form.clusters.defaultValue, form.rows.defaultValue] = [clusters, rows]; // a default yields to what was typed
      form.clusters.disabled = form.clusters.labels[0].hidden = form.shape.value === "no_clusters";
    };
    form.shape.value = article.dataset.shape;
    adoptShape();
    form.shape.onchange = adoptShape;
    form.onchange = () => this.reload();
    $("button", form).onclick = () => {
      form.seed.value = (Number(form.seed.value) + 1) % (ranges.seed[1] + 1);
      this.reload();
    };
  }

  reload() {
    this.leave();
    this.loading = this.lane.run(async (signal) => {
      await this.load(values(this.form), signal);
      this.isLoaded = true;
    });
  }

  leave() {
    this.frames?.stop();
  }

  ask(query, signal, name = this.article.id) {
    return ask(`/api/demos/${name}`, { query, signal });
  }

  paint(frame) {
    $(".figures", this.article).replaceChildren(...frame.figures);
    for (const part of ["finding", "text"]) if (frame[part]) $(`.${part}`, this.article).textContent = frame[part];
  }

  /** Fetches the frame that the server opens on, and readies the others, which differ in `counter`. */
  async loadFrames(query, signal, counter, low) {
    const first = await this.ask(query, signal);
    const load = (number, signal) => this.ask({ ...query, [counter]: number }, signal);
    const [problem, busy] = [$(".stage .problem", this.article), $(".figures", this.article)];
    this.frames?.stop();
    this.frames = new Frames({ load, paint: (frame) => this.paint(frame), low, high: first.top, problem, busy });
    this.frames.add(first[counter], first);
    return first;
  }
}

class OverK extends Demo {
  slider = $("[type=range]", this.article);
  asked; // the k that the slider was moved to while new data was on its way

  constructor(...given) {
    super(...given);
    this.slider.oninput = () => this.move((this.asked = this.slider.valueAsNumber));
  }

  async load(query, signal) {
    this.asked = undefined;
    const { k, top } = await this.loadFrames(query, signal, "k", Number(this.slider.min));
    this.slider.max = top;
    await this.move(Math.min(this.asked ?? k, top));
  }

  move(k) {
    setSlider(this.slider, k);
    return this.frames?.show(k);
  }
}

class KMeans extends Demo {
  attempt = 0;
  at = 0;
  player; // a token for the playback under way

  constructor(...given) {
    super(...given);
    const { centres } = $("#starts");
    bound(centres, this.ranges.clusters);
    const follow = () => {
      const { clusters } = this.form;
      if (!clusters.disabled && clusters.validity.valid) centres.defaultValue = clusters.value;
    };
    follow();
    this.form.onchange = () => {
      follow();
      this.reload();
    };
    $("#starts").onchange = () => this.reload();
    $("#restart").onclick = () => {
      this.attempt += 1;
      this.reload();
    };
    $("#back").onclick = () => this.nudge(-1);
    $("#step").onclick = () => this.nudge(1);
    $("#play").onclick = () => (this.player ? this.pause() : this.play());
  }

  async load(query, signal) {
    await this.loadFrames({ ...query, ...values($("#starts")), attempt: this.attempt }, signal, "step", 0);
    await this.move(0);
  }

  leave() {
    this.pause();
    super.leave();
  }

  async move(step) {
    if (!this.frames || step < 0 || step > this.frames.high) return;
    this.at = step;
    [$("#back").ariaDisabled, $("#step").ariaDisabled] = [step === 0, step === this.frames.high];
    await this.frames.show(step);
  }

  // Leaving a field loads new data, so the click that left it has to wait for that.
  async nudge(by) {
    this.pause();
    await this.loading;
    this.move(this.at + by);
  }

  async play() {
    const player = (this.player = {});
    $("#play").textContent = "Pause";
    await this.loading;
    if (!this.frames) return this.pause();
    while (this.player === player) {
      const rest = new Promise((resolve) => setTimeout(resolve, STEP_MILLISECONDS));
      await this.move((this.at + 1) % (this.frames.high + 1));
      if (this.player === player && this.at === this.frames.high) this.pause();
      await rest;
    }
  }

  pause() {
    this.player = undefined;
    $("#play").textContent = "Play";
  }
}

class AllMethods extends Demo {
  more = new Lane(this.lane.problem, $("#more-picks"));

  async load(query, signal) {
    this.more.stop();
    const answer = await this.ask(query, signal);
    this.paint(answer);
    showPicks($("#picks"), answer.picks, answer.right);
    $("#more-picks").replaceChildren();
    this.more.run(async (signal) => {
      showPicks($("#more-picks"), (await this.ask(query, signal, "more-methods")).picks, answer.right);
    });
  }
}

function showPicks(list, picks, right) {
  const markOf = (pick) => {
    if (pick === null) return "no pick";
    if (right.includes(pick)) return pick === right[0] ? "right" : "right: the groups";
    return pick < right[0] ? "too few" : "too many";
  };
  list.replaceChildren(
    ...picks.map(({ title, pick }) => {
      const parts = [element("span", { className: "title" }, title), element("b", {}, pick ?? "–"), markOf(pick)];
      return element("li", { className: right.includes(pick) ? "right" : "wrong" }, ...parts);
    }),
  );
}

export function start(setup) {
  const kinds = { elbow: OverK, silhouette: OverK, "k-means": KMeans, "all-methods": AllMethods };
  for (const [name, Kind] of Object.entries(kinds)) demos[name] = new Kind($(`#${name}`), setup);
  current = demos.elbow;
}

export function enter(name) {
  if (Object.hasOwn(demos, name)) current = demos[name];
  for (const demo of Object.values(demos)) demo.article.hidden = demo !== current;
  if (current.isLoaded) current.frames?.resume();
  else current.reload();
  return current.article.id;
}

export const leave = () => current.leave();
