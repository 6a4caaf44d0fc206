// Shows the page that the address names, such as #/demos/elbow.

import { ask } from "./api.js";
import * as data from "./data.js";
import * as demos from "./demos.js";
import { $ } from "./dom.js";
import * as guide from "./guide.js";
import * as quiz from "./quiz.js";

const PAGES = { data, demos, guide, quiz };
let started, current;

async function start() {
  const setup = await ask("/api/setup");
  await Promise.all(Object.values(PAGES).map((page) => page.start(setup)));
}

async function route() {
  const key = location.hash.match(/^#key=([\w-]+)/)?.[1];
  if (key) {
    localStorage.setItem("key", key); // kept for this host and port alone, so that a second tab has it too
    history.replaceState(null, "", "#/data");
  }
  try {
    await (started ??= start());
    $("#problem").textContent = "";
  } catch (error) {
    $("#problem").textContent = error.message;
    started = undefined;
    return;
  }
  const [, asked, askedPart] = location.hash.split("/");
  const name = Object.hasOwn(PAGES, asked) ? asked : "data";
  current?.leave?.();
  current = PAGES[name];
  for (const other in PAGES) $(`#${other}`).hidden = other !== name;
  const part = current.enter?.(askedPart);
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = [`#/${name}`, `#/${name}/${part}`].includes(link.hash) ? "page" : null;
  }
  document.title = `${$(".masthead [aria-current]").textContent} · whichk`;
  $(`#${name} nav [aria-current]`)?.scrollIntoView({ inline: "center", block: "nearest" });
  scrollTo(0, 0);
}

addEventListener("hashchange", route);
addEventListener("submit", (event) => event.preventDefault());
route();
