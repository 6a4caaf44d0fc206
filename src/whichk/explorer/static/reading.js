// How a file is read: its sheet, and the options that overrule what was detected.

import { $ } from "./dom.js";

const form = $("#reading");

export function show(source, options = {}, { sheets = [], sheet } = {}) {
  form.reset();
  form.hidden = !source || source.kind === "example";
  for (const control of form.elements) control.value = options[control.name] ?? "";
  listSheets(sheets, sheet);
}

/** Readies the form for another attempt at a file that was refused. */
export function offer({ isUnreadable, option, choices }) {
  form.hidden ||= Boolean(isUnreadable);
  $("details", form).open = true;
  if (option === "sheet" && choices.length) listSheets(choices);
}

function listSheets(sheets, chosen) {
  form.sheet.replaceChildren(...sheets.map((title) => new Option(title, title)));
  form.sheet.value = chosen;
  form.sheet.disabled = form.sheet.labels[0].hidden = sheets.length < 2;
}

form.sheet.onchange = () => form.requestSubmit();
