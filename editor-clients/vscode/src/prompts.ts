/** Asking the user. Escape throws a CancellationError, which ends the command quietly. */

import { CancellationError, type QuickPickItem, type QuickPickOptions, window } from "vscode";
import type { Checkbox } from "./results";

export function given<T>(answer: T | undefined): T {
  if (answer === undefined) {
    throw new CancellationError();
  }
  return answer;
}

export function selectedText(): string {
  const editor = window.activeTextEditor;
  return editor?.document.getText(editor.selection) ?? "";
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
