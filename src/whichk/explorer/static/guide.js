// The guide: pages that the server has typeset from the project's own Markdown.

import { $, element } from "./dom.js";

let pages, shown;

const link = ({ name }, text, rel = "") => element("a", { href: `#/guide/${name}`, rel }, text);

export function start(setup) {
  pages = setup.pages;
  $("#contents").replaceChildren(...pages.map((page) => link(page, page.title)));
}

/** Without a name, it stays on the page that was last read. */
export function enter(name) {
  const page = pages.find((each) => each.name === name) ?? shown ?? pages[0];
  if (page !== shown) show(page);
  if (name) $("#guide-page").focus({ preventScroll: true });
  return page.name;
}

function show(page) {
  const at = pages.indexOf((shown = page));
  const [before, after] = [pages[at - 1], pages[at + 1]];
  $("#guide-page").innerHTML = page.html;
  $("#onward").replaceChildren(
    before ? link(before, `← ${before.title}`, "prev") : "",
    after ? link(after, `${after.title} →`, "next") : element("a", { href: "#/quiz", rel: "next" }, "Take the quiz →"),
  );
}
