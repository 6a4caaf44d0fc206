// Asking the server, in ways that never let a slow answer replace a newer one.

import { figures } from "./dom.js";

const AHEAD = 10; // frames fetched in advance, on each side of the one shown

export async function request(path, { query = {}, ...options } = {}) {
  const headers = { "X-Whichk-Key": localStorage.getItem("key") ?? "" };
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, { headers, ...options }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The explorer does not answer. Is it still running?");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

/** The answer as an object, with its figures ready to show. */
export async function ask(path, options) {
  const answer = await (await request(path, options)).json();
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
      if (!signal.aborted) this.problem.textContent = error.message;
    }
    if (!signal.aborted) this.busy?.removeAttribute("aria-busy");
  }
}

/** The numbered frames behind a slider. The one that is wanted comes first, and then its neighbours. */
export class Frames {
  #lane;
  #frames = new Map();
  #loading = new Set();
  #controller = new AbortController();
  #wanted;

  constructor({ load, paint, low, high, problem, busy }) {
    Object.assign(this, { load, paint, low, high });
    this.#lane = new Lane(problem, busy);
  }

  add(number, frame) {
    this.#frames.set(number, frame);
  }

  show(number) {
    return this.#lane.run(async (signal) => {
      const frame = await new Promise((resolve, reject) => {
        this.#wanted = { number, resolve, reject };
        this.#advance();
      });
      if (!signal.aborted) this.paint(frame);
    });
  }

  resume() {
    this.show(this.#wanted.number);
  }

  /** Drops the requests under way, until `show` or `resume`. */
  stop() {
    this.#lane.stop();
    this.#controller.abort();
    this.#controller = new AbortController();
    this.#loading = new Set();
  }

  #advance() {
    const { number, resolve } = this.#wanted;
    if (!this.#frames.has(number)) {
      // A drag passes many numbers. With two requests at most, the server is never far behind it.
      if (!this.#loading.has(number) && this.#loading.size < 2) this.#fetch(number);
      return;
    }
    resolve(this.#frames.get(number));
    const next = Array.from({ length: AHEAD }, (_, i) => [number + i + 1, number - i - 1])
      .flat()
      .find((other) => other >= this.low && other <= this.high && !this.#frames.has(other));
    if (next !== undefined && !this.#loading.size) this.#fetch(next);
  }

  async #fetch(number) {
    const [loading, { signal }] = [this.#loading, this.#controller];
    loading.add(number);
    const frame = await this.load(number, signal).catch((error) => error);
    loading.delete(number);
    if (signal.aborted) return;
    if (!(frame instanceof Error)) {
      this.add(number, frame);
      this.#advance();
    } else if (number === this.#wanted.number) this.#wanted.reject(frame);
    else if (!this.#frames.has(this.#wanted.number)) this.#advance();
  }
}
