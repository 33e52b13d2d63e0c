/** Notifications, whose text may come from a model or a repository. */

import { CancellationError, window } from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";

const ONE_LINE = 40;

/** VS Code turns `[text](command:…)` in a notification into a link that runs the command. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

function signed(text: string): string {
  return `pi-lsp: ${withoutLinks(text)}`;
}

/** A notification is cut to one line unless it has a button. */
function expander(text: string): string[] {
  return text.length > ONE_LINE ? ["OK"] : [];
}

export function inform(text: string): void {
  void window.showInformationMessage(signed(text), ...expander(text));
}

export function warn(text: string): void {
  void window.showWarningMessage(signed(text), ...expander(text));
}

export function complain(text: string, buttons = expander(text)): Thenable<string | undefined> {
  return window.showErrorMessage(signed(text), ...buttons);
}

export function describe(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Says why a command failed, unless the user stopped it. */
export function showFailure(error: unknown): void {
  const cancelled = error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled;
  if (!cancelled && !(error instanceof CancellationError)) {
    void complain(describe(error));
  }
}
