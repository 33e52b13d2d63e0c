/** Applying the edit on the clipboard. One that has to be inferred shows its diff first. */

import { type Disposable, env, Uri, ViewColumn, window, workspace } from "vscode";
import { activePath, here, locate, showLine, tabsOf } from "./editors";
import { inform } from "./messages";
import type { Results } from "./results";
import type { Server } from "./server";

type Edit = Results["pi.edit"];

const SCHEME = "pi-lsp-edit";
/** By the query of their URIs. */
const diffs = new Map<string, string>();
let shown = 0;

export function registerDiffs(): Disposable {
  return workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => diffs.get(uri.query),
  });
}

export async function applyClipboard(server: Server): Promise<void> {
  let args: object = { ...here(), patch: await env.clipboard.readText(), infer: true };
  const dryRun = () => server.query("pi.edit", { ...args, dryRun: true });
  await server.running();
  let trial = await dryRun().catch((refusal: Error) => {
    // A reply that does not show which file it is for is tried on the active one.
    args = { ...args, path: activePath() };
    return dryRun().catch(() => Promise.reject(refusal));
  });
  let accepted = "";
  while (trial.inferred.length > 0 && diffOf(trial) !== accepted) {
    if (!(await confirm(trial))) {
      return;
    }
    accepted = diffOf(trial);
    trial = await dryRun(); // if the files changed meanwhile, the question is asked again
  }
  // The warnings of an edit that was reviewed have been shown.
  const { root, files } = await (accepted
    ? server.query("pi.edit", args)
    : server.run("pi.edit", args));
  inform(`Edited ${files.map((file) => file.path).join(", ")}.`);
  const [first] = files;
  const line = Number(/^@@ \S+ \+(\d+)/m.exec(first?.diff ?? "")?.[1]);
  if (first && line > 0 && locate(root, first.path).toString() !== here().uri) {
    await showLine(locate(root, first.path), line, { preview: false });
  }
}

function diffOf({ files }: Edit): string {
  return files.map((file) => file.diff).join("");
}

/** A picker asks, since a notification would slip away while the diff is being read. */
async function confirm(edit: Edit): Promise<boolean> {
  const key = String(++shown);
  const uri = Uri.from({ scheme: SCHEME, path: "/Inferred edit.diff", query: key });
  diffs.set(key, diffOf(edit));
  try {
    await window.showTextDocument(uri, { viewColumn: ViewColumn.Beside, preserveFocus: true });
    const options = { title: edit.warnings.join(" "), ignoreFocusOut: true };
    return (await window.showQuickPick(["Apply", "Discard"], options)) === "Apply";
  } finally {
    diffs.delete(key);
    await window.tabGroups.close(
      tabsOf((it) => it.toString() === uri.toString()),
      true,
    );
  }
}
