// The user's files: chosen or dropped, and then read.

import { $ } from "./dom.js";

export function acceptFiles(open) {
  $("#file").onchange = ({ target }) => {
    const [file] = target.files;
    if (file) open({ name: file.name, file });
    target.value = ""; // so that the same file can be chosen again once it is mended
  };
  addEventListener("dragover", (event) => {
    event.preventDefault();
    $("#data").classList.add("dragging");
  });
  addEventListener("dragleave", () => $("#data").classList.remove("dragging"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    $("#data").classList.remove("dragging");
    const dropped = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    if (!dropped.length) return;
    const [file, isFolder] = [dropped[0].getAsFile(), dropped[0].webkitGetAsEntry()?.isDirectory];
    const several = `You dropped ${dropped.length} files. A tab holds one table, so only ${file.name} was opened.`;
    location.hash = "#/data";
    open({ name: file.name, file, isFolder, remark: dropped.length > 1 ? several : "" });
  });
}

/** The bytes. They are read before they are sent, as a failed upload would not say why it failed. */
export async function contentOf({ file, isFolder }, mostBytes) {
  const unreadable = (message) => Object.assign(new Error(message), { isUnreadable: true });
  if (isFolder) {
    throw unreadable("It is a folder. Drop one of its files, or open a folder of Parquet files with: whichk explore FOLDER");
  }
  if (file.size > mostBytes) {
    throw unreadable(`It is over the limit of ${mostBytes / 1e6} MB. Open it with: whichk explore FILE`);
  }
  return file.arrayBuffer().catch(() => {
    throw unreadable(`${file.name} has been changed, moved or locked since you chose it. Choose or drop it again.`);
  });
}
