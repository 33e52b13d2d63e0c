/** Applying the edit on the clipboard. One that has to be inferred shows its diff first. */

import { type Disposable, env, TabInputText, Uri, ViewColumn, window, workspace } from "vscode";
import { here } from "./editors";
import { inform, withoutLinks } from "./messages";
import type { Server } from "./server";

const SCHEME = "pi-lsp-edit";
const diffs = new Map<string, string>();
let shown = 0;

export function registerDiffs(): Disposable {
  return workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => diffs.get(uri.query),
  });
}

export async function applyClipboard(server: Server): Promise<void> {
  const args = { ...here(), patch: await env.clipboard.readText(), infer: true };
  await server.running();
  // The files may change while the question is open, and then it is asked again.
  for (let accepted = ""; ;) {
    const trial = await server.query("pi.edit", { ...args, dryRun: true });
    const diff = trial.files.map((file) => file.diff).join("");
    if (trial.inferred.length === 0 || diff === accepted) {
      break;
    }
    if (!(await confirm(trial.inferred.join("; "), [...trial.warnings, diff].join("\n")))) {
      return;
    }
    accepted = diff;
  }
  const { files } = await server.run("pi.edit", args);
  inform(`Edited ${files.map((file) => file.path).join(", ")}.`);
}

/** Closing the question discards the edit. */
async function confirm(title: string, diff: string): Promise<boolean> {
  const uri = Uri.from({ scheme: SCHEME, path: "/Inferred edit.diff", query: String(++shown) });
  diffs.set(uri.query, diff);
  try {
    await window.showTextDocument(uri, { viewColumn: ViewColumn.Beside, preserveFocus: true });
    const question = withoutLinks(`pi-lsp: ${title}?`);
    return (await window.showWarningMessage(question, "Apply", "Discard")) === "Apply";
  } finally {
    diffs.delete(uri.query);
    const tabs = window.tabGroups.all.flatMap((group) => group.tabs);
    const isOwn = (input: unknown) => input instanceof TabInputText && input.uri.scheme === SCHEME;
    await window.tabGroups.close(
      tabs.filter((tab) => isOwn(tab.input)),
      true,
    );
  }
}
