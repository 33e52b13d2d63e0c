/** Notifications, whose text may come from a model or a repository. */

import { CancellationError, window } from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";

/** VS Code turns `[text](command:…)` in a notification into a link that runs the command. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

function signed(text: string): string {
  return `pi-lsp: ${withoutLinks(text)}`;
}

export function inform(text: string): void {
  void window.showInformationMessage(signed(text));
}

export function warn(text: string): void {
  void window.showWarningMessage(signed(text));
}

export function complain(text: string, ...buttons: string[]): Thenable<string | undefined> {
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
