// Small helpers for the page. Text always goes in as text, never as markup.

export const $ = (selector, within = document) => within.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const RIGHT_TO_LEFT = /([\p{sc=Arab}\p{sc=Hebr}](?:[\p{sc=Arab}\p{sc=Hebr}\p{M}]|[ _-]+(?=[\p{sc=Arab}\p{sc=Hebr}]))*)/u;

/** The text, with names that run from right to left kept from drawing the figures beside them along. */
export const isolated = (text) => text.split(RIGHT_TO_LEFT).map((part, i) => (i % 2 ? element("bdi", {}, part) : part));

export const items = (texts) => texts.map((text) => element("li", {}, ...isolated(text)));

export const values = (form) => Object.fromEntries(new FormData(form));

export const spoken = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

export const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export function bound(input, [min, max]) {
  Object.assign(input, { min, max, title: `${min} to ${max.toLocaleString("en")}` });
}

export function setSlider(input, k) {
  input.value = k;
  $("b", input.labels[0]).textContent = k;
}

/** The figures as elements, decoded beforehand so that they can all be swapped in at once, without a flash. */
export function figures(described) {
  return Promise.all(
    described.map(async ({ src, alt, caption }) => {
      const image = element("img", { src, alt });
      await image.decode();
      return element("figure", {}, image, ...(caption ? [element("figcaption", {}, caption)] : []));
    }),
  );
}

export function save(blob, name) {
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
