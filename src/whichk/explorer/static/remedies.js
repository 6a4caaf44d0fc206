// Messages that lead to the page's own controls, where the library's name the command's options.

import { $, element, isolated } from "./dom.js";

const STALE = [409, 410]; // the server no longer holds what the page shows

const controlFor = (option) => $(`#data [data-option~="${CSS.escape(option.replaceAll("-", "_"))}"]`);

const labelOf = (control) => control.dataset.label ?? ($("legend", control) ?? control).firstChild.textContent.trim();

const link = (text, onclick) => element("button", { type: "button", className: "link", onclick }, text);

function linkTo(control, text) {
  return link(text, () => {
    control.closest("details")?.setAttribute("open", "");
    control.scrollIntoView({ block: "center" });
    $("input, select, summary", control).focus({ preventScroll: true });
  });
}

/** The text, with each --option or option= that the page has as a link that bears the control's label. */
export function withControls(text) {
  return text.split(/(?<!\S)(--[a-z]+(?:-[a-z]+)*|[a-z_]+=(?="))/).flatMap((part, i) => {
    const control = i % 2 && controlFor(part.replace(/^--|=$/, ""));
    return control ? [linkTo(control, labelOf(control)), part.endsWith("=") ? " " : ""] : isolated(part);
  });
}

export function explained({ message, status, request, option, choices }) {
  const parts = withControls(message);
  if (STALE.includes(status)) return [...parts, " ", link("Open it again", () => dispatchEvent(new Event("reopen"))), "."];
  if (!request) return parts;
  const control = controlFor(option);
  const input = control?.closest("#reading")?.elements[option];
  const choose = (choice) => {
    input.value = choice;
    input.form.requestSubmit();
  };
  const titleOf = (choice) => [...(input.options ?? [])].find(({ value }) => value === choice)?.text ?? choice;
  const buttons = input ? choices.map((choice) => element("button", { onclick: () => choose(choice) }, titleOf(choice))) : [];
  return [...parts, " ", control ? linkTo(control, request) : request, ".", element("span", { className: "chips" }, ...buttons)];
}
