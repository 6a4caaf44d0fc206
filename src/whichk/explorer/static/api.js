// Asking the server, in ways that never let a slow answer replace a newer one.

import { figures } from "./dom.js";
import { explained } from "./remedies.js";

const AHEAD = 10; // frames fetched in advance, on each side of the one shown

const failure = ({ error, ...remedy }, status) => Object.assign(new Error(error), remedy, { status });

export async function request(path, { query = {}, ...options } = {}) {
  const headers = { "X-Whichk-Key": localStorage.getItem("key") ?? "" };
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, { headers, ...options }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The explorer does not answer. Is it still running?");
  });
  if (!response.ok) throw failure(await response.json(), response.status);
  return response;
}

/** The answer as an object, with its figures ready to show. */
export async function ask(path, options) {
  const answer = await (await request(path, options)).json();
  if (answer.failure) throw failure(answer.failure);
  if (answer.figures) answer.figures = await figures(answer.figures);
  options?.signal?.throwIfAborted();
  return answer;
}

/** Runs one task at a time, each abandoning the one before. `busy` is dimmed meanwhile; `problem` shows errors. */
export class Lane {
  #controller = new AbortController();

  constructor(problem, busy) {
    Object.assign(this, { problem, busy });
  }

  stop() {
    this.#controller.abort();
    this.busy?.removeAttribute("aria-busy");
  }

  async run(task) {
    this.stop();
    const { signal } = (this.#controller = new AbortController());
    this.problem.textContent = "";
    this.busy?.setAttribute("aria-busy", true);
    try {
      await task(signal);
    } catch (error) {
      if (!signal.aborted) this.problem.replaceChildren(...explained(error));
    }
    if (!signal.aborted) this.busy?.removeAttribute("aria-busy");
  }
}

/** The numbered frames behind a slider. Once the wanted one is shown, its neighbours are fetched in advance. */
export class Frames {
  #frames = new Map();
  #lane;
  #wanted;
  #loading; // the one request under way

  constructor({ load, paint, low, high, problem, busy }) {
    Object.assign(this, { load, paint, low, high });
    this.#lane = new Lane(problem, busy);
  }

  add(number, frame) {
    this.#frames.set(number, frame);
  }

  show(number) {
    this.#wanted = number;
    return this.#lane.run(async (signal) => {
      if (!this.#frames.has(number)) await this.#fetch(number);
      signal.throwIfAborted();
      this.paint(this.#frames.get(number));
      this.#fetchAround(number, signal).catch(() => {}); // a frame's error is shown if the frame is ever wanted
    });
  }

  resume() {
    if (this.#wanted !== undefined) this.show(this.#wanted);
  }

  stop() {
    this.#lane.stop();
    this.#loading?.controller.abort();
    this.#loading = undefined;
  }

  async #fetchAround(number, signal) {
    await this.#loading?.done;
    for (let step = 1; step <= AHEAD; step++) {
      for (const other of [number + step, number - step]) {
        signal.throwIfAborted();
        if (other >= this.low && other <= this.high && !this.#frames.has(other)) await this.#fetch(other);
      }
    }
  }

  #fetch(number) {
    if (this.#loading?.number !== number) {
      this.#loading?.controller.abort();
      const controller = new AbortController();
      const done = this.load(number, controller.signal)
        .then((frame) => this.add(number, frame))
        .finally(() => {
          if (this.#loading?.controller === controller) this.#loading = undefined;
        });
      this.#loading = { number, controller, done };
    }
    return this.#loading.done;
  }
}
