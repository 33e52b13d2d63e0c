/** Applying the edit on the clipboard. One that has to be inferred shows its diff first. */

import {
  CodeLens,
  commands,
  Disposable,
  env,
  languages,
  Range,
  Uri,
  ViewColumn,
  window,
  workspace,
} from "vscode";
import { here, locate, showLine, tabsOf } from "./editors";
import { inform, withoutLinks } from "./messages";
import type { Server } from "./server";

const SCHEME = "pi-lsp-edit";
const DECIDE = "piLsp.edit.decide";
const CHOICES = ["Apply", "Discard"];
/** By the query of their URIs. */
const reviews = new Map<string, { diff: string; decide: (choice?: string) => void }>();
let shown = 0;

/** A notification slips away while the diff is being read, so the diff has the choices too. */
export function registerDiffs(): Disposable {
  const lens = (key: string, title: string) =>
    new CodeLens(new Range(0, 0, 0, 0), { title, command: DECIDE, arguments: [key, title] });
  return Disposable.from(
    workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => reviews.get(uri.query)?.diff,
    }),
    languages.registerCodeLensProvider(
      { scheme: SCHEME },
      { provideCodeLenses: ({ uri }) => CHOICES.map((title) => lens(uri.query, title)) },
    ),
    commands.registerCommand(DECIDE, (key: string, choice: string) =>
      reviews.get(key)?.decide(choice),
    ),
  );
}

export async function applyClipboard(server: Server): Promise<void> {
  const args = { ...here(), patch: await env.clipboard.readText(), infer: true };
  await server.running();
  // The files may change while the question is open, and then it is asked again.
  let accepted = "";
  for (;;) {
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
  // The warnings of an edit that was reviewed stood above its diff.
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

/** Closing the question discards the edit. */
async function confirm(title: string, diff: string): Promise<boolean> {
  const key = String(++shown);
  const uri = Uri.from({ scheme: SCHEME, path: "/Inferred edit.diff", query: key });
  const chosen = new Promise<string | undefined>((decide) => reviews.set(key, { diff, decide }));
  try {
    await window.showTextDocument(uri, { viewColumn: ViewColumn.Beside, preserveFocus: true });
    const asked = window.showWarningMessage(withoutLinks(`pi-lsp: ${title}?`), ...CHOICES);
    return (await Promise.race([asked, chosen])) === "Apply";
  } finally {
    reviews.delete(key);
    await window.tabGroups.close(
      tabsOf((it) => it.toString() === uri.toString()),
      true,
    );
  }
}
