/** An answer beside the code while the model writes it. Its report then takes its place. */

import { type Disposable, EventEmitter, Uri, window, workspace } from "vscode";
import type { ProgressToken } from "vscode-languageclient/node";
import { showBeside, tabsOf } from "./editors";
import { showFailure } from "./messages";

const SCHEME = "pi-lsp-draft";

export type DraftParams = { token: ProgressToken } & (
  { text: string; replace: boolean; done?: undefined } | { done: true; report: string | null }
);

/** By token, which is the query of a draft's URI. */
const texts = new Map<string, string>();
const changed = new EventEmitter<Uri>();
/** A draft must have opened before its report can replace it. */
let opening = Promise.resolve();

export function registerDrafts(): Disposable {
  return workspace.registerTextDocumentContentProvider(SCHEME, {
    onDidChange: changed.event,
    provideTextDocumentContent: (uri) => texts.get(uri.query) ?? "",
  });
}

/** Answers pi/draft. */
export function updateDraft(params: DraftParams): void {
  const key = String(params.token);
  const uri = Uri.from({ scheme: SCHEME, path: "Answer.md", query: key });
  const before = texts.get(key);
  if (params.done) {
    const { report } = params;
    opening = opening.then(() => (report ? replace(uri, report) : undefined)).catch(showFailure);
    return;
  }
  texts.set(key, params.replace ? params.text : (before ?? "") + params.text);
  changed.fire(uri);
  if (before === undefined) {
    // Words that came while the document was being opened had nobody to tell.
    opening = opening
      .then(() => showBeside(uri))
      .then(() => changed.fire(uri))
      .catch(showFailure);
  }
}

/** Resolves once the drafts that have ended have made way for their reports. */
export function draftsSettled(): Promise<void> {
  return opening;
}

async function replace(draft: Uri, report: string): Promise<void> {
  const find = () => tabsOf((uri) => uri.query === draft.query);
  const [tab] = find();
  if (tab) {
    const { viewColumn } = tab.group;
    const options = { viewColumn, preserveFocus: true, preview: false };
    await window.showTextDocument(Uri.file(report), options);
    await window.tabGroups.close(find(), true);
  }
  texts.delete(draft.query);
}
