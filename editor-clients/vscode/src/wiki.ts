/** Searching the wiki and saving to it. */

import { window } from "vscode";
import { locate, showLine, showWhenReady } from "./editors";
import { inform } from "./messages";
import { askOptional, askText, pick, selectedText } from "./prompts";
import type { Server } from "./server";

export async function searchWiki(server: Server): Promise<void> {
  const query = await askText("Search the wiki for what?");
  const { folder, pages } = await server.run("pi.wiki.search", { query, limit: 15 });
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
  const text = selectedText() || window.activeTextEditor?.document.getText();
  if (!text?.trim()) {
    throw new Error("There is nothing to stash. Select some text, or open a file.");
  }
  const note = await askOptional("Stash to the wiki", "What it is about, if you like.");
  const saved = server.run("pi.wiki.stash", { text, note });
  await showWhenReady(saved.then(({ folder, path }) => locate(folder, path)));
}

export async function downloadEmbedder(server: Server): Promise<void> {
  await server.run("pi.wiki.download");
  inform("The wiki's embedding model is downloaded.");
}
