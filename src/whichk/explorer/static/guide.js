// The guide: pages that the server has typeset from the project's own Markdown.

import { ask } from "./api.js";
import { $, element } from "./dom.js";

let pages;

const link = ({ name }, text, rel = "") => element("a", { href: `#/guide/${name}`, rel }, text);

export async function start() {
  pages = await ask("/guide.json");
  $("#contents").replaceChildren(...pages.map((page) => link(page, page.title)));
}

export function enter(name) {
  const at = Math.max(0, pages.findIndex((page) => page.name === name));
  const [before, after] = [pages[at - 1], pages[at + 1]];
  $("#guide-page").innerHTML = pages[at].html;
  $("#onward").replaceChildren(
    before ? link(before, `← ${before.title}`, "prev") : "",
    after ? link(after, `${after.title} →`, "next") : element("a", { href: "#/quiz", rel: "next" }, "Take the quiz →"),
  );
  if (name) $("#guide-page").focus({ preventScroll: true });
  return pages[at].name;
}
