/** Searching the wiki and saving to it. */

import { window } from "vscode";
import { isReport, locate, showLine, showWhenReady } from "./editors";
import { inform } from "./messages";
import { askOptional, askText, type NamedText, pick, textOf } from "./prompts";
import type { Server } from "./server";

export async function searchWiki(server: Server): Promise<void> {
  const query = await askText("Search the wiki for what?");
  const { folder, pages } = await server.run("pi.wiki.search", { query, limit: 15, report: false });
  const items = pages.map((page) => ({
    label: page.title,
    description: page.path,
    detail: page.snippet.replace(/\s+/g, " "),
    page,
  }));
  const { page } = await pick(items, "No page matches.", { title: query, matchOnDetail: true });
  await showLine(locate(folder, page.path), page.line);
}

export async function stash(server: Server): Promise<void> {
  const { text, name, origin = "a pi-lsp report" } = await textToStash();
  const note = await askOptional(`Stash to the wiki: ${name}`, "What it is about, if you like.");
  const saved = server.run("pi.wiki.stash", { text, note, origin });
  await showWhenReady(saved.then(({ folder, path }) => locate(folder, path)));
}

/** A late answer opens without the focus, so it may be the text that is meant. */
async function textToStash(): Promise<NamedText> {
  const active = window.activeTextEditor;
  const reports = window.visibleTextEditors.filter((editor) => isReport(editor.document.uri));
  const editors =
    active && reports.includes(active) ? [active] : [...reports, ...(active ? [active] : [])];
  const items = editors
    .map(textOf)
    .filter(({ text }) => text.trim())
    .map((named) => ({ ...named, label: named.name, detail: named.text.trim().split("\n")[0] }));
  const ifNone = "There is nothing to stash. Select some text, or open a file.";
  return items.length === 1 && items[0]
    ? items[0]
    : pick(items, ifNone, { title: "Stash which text?" });
}

export async function downloadEmbedder(server: Server): Promise<void> {
  await server.run("pi.wiki.download");
  inform("The model is downloaded. Run `pi-lsp setup embeddings` in a shell to turn it on.");
}
