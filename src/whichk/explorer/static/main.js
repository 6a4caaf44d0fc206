// Shows the page that the address names, such as #/demos/elbow.

import { ask } from "./api.js";
import * as data from "./data.js";
import * as demos from "./demos.js";
import { $ } from "./dom.js";
import * as guide from "./guide.js";
import * as quiz from "./quiz.js";

const PAGES = { data, demos, guide, quiz };
const scrolled = new Map(); // how far down each place was left
const lastPlaces = {}; // of each page
let started, current;

async function start() {
  const [setup, pages, questions] = await Promise.all(["/api/setup", "/guide.json", "/quiz.json"].map((path) => ask(path)));
  for (const page of Object.values(PAGES)) page.start({ ...setup, pages, questions });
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
  scrolled.set(lastPlaces[current], scrollY);
  PAGES[current]?.leave?.();
  current = name;
  for (const other in PAGES) $(`#${other}`).hidden = other !== name;
  const place = `#/${name}/${PAGES[name].enter(askedPart) ?? ""}`;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = [`#/${name}`, place].includes(link.hash) ? "page" : null;
  }
  document.title = `${$(".masthead [aria-current]").textContent} · whichk`;
  $(`#${name} nav [aria-current]`)?.scrollIntoView({ inline: "center", block: "nearest" });
  const isReturn = history.state?.visited || place === lastPlaces[name];
  scrollTo(0, isReturn ? (scrolled.get(place) ?? 0) : 0);
  $(`#${name} [role=alert]:not(:empty)`)?.scrollIntoView({ block: "center" });
  lastPlaces[name] = place;
  history.replaceState({ visited: true }, "", place.replace(/\/$/, ""));
}

history.scrollRestoration = "manual";
addEventListener("hashchange", route);
addEventListener("submit", (event) => event.preventDefault());
route();
