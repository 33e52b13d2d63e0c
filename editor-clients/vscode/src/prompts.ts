/** Asking the user. Escape throws a CancellationError, which ends the command quietly. */

import {
  CancellationError,
  type QuickPickItem,
  type QuickPickOptions,
  type TextEditor,
  window,
  workspace,
} from "vscode";
import { isReport } from "./editors";
import type { Checkbox } from "./results";

export function given<T>(answer: T | undefined): T {
  if (answer === undefined) {
    throw new CancellationError();
  }
  return answer;
}

/** What an input box starts with: the selection, unless that spans lines. */
export function selectedWords(): string {
  const editor = window.activeTextEditor;
  return editor?.selection.isSingleLine ? editor.document.getText(editor.selection) : "";
}

/** A text that a command would send or store, with the name under which the user is shown it. */
export interface NamedText {
  text: string;
  name: string;
  origin?: string;
}

/** The editor's selection, or else its whole text. */
export function textOf({ document, selection }: TextEditor): NamedText {
  const selected = document.getText(selection);
  const origin = isReport(document.uri) ? undefined : workspace.asRelativePath(document.uri);
  if (!selected.trim()) {
    return { text: document.getText(), name: origin ? `all of ${origin}` : "the report", origin };
  }
  const { start, end } = selection;
  const last = end.character === 0 ? end.line : end.line + 1;
  const lines = last > start.line + 1 ? `${start.line + 1}-${last}` : `${start.line + 1}`;
  const place = origin && `${origin}:${lines}`;
  return { text: selected, name: `the selection in ${place ?? "the report"}`, origin: place };
}

export async function askOptional(title: string, placeHolder: string): Promise<string | undefined> {
  const typed = await window.showInputBox({ title, placeHolder, ignoreFocusOut: true });
  return given(typed).trim() || undefined;
}

export async function askText(title: string, value = ""): Promise<string> {
  const typed = await window.showInputBox({ title, value, ignoreFocusOut: true });
  return given(given(typed).trim() || undefined);
}

/** `ifNone` is the error when there is nothing to choose from. */
export async function pick<T extends QuickPickItem>(
  items: T[],
  ifNone: string,
  options: QuickPickOptions,
): Promise<T> {
  if (items.length === 0) {
    throw new Error(ifNone);
  }
  return given(await window.showQuickPick(items, options));
}

export function pickCheckbox(boxes: Checkbox[], ifNone: string, title: string): Promise<Checkbox> {
  const items = boxes.map((box) => ({
    ...box,
    label: `$(${box.done ? "pass-filled" : "circle-large"}) ${box.id}. ${box.text}`,
  }));
  return pick(items, ifNone, { title });
}
