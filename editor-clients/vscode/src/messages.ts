/** Notifications, whose text may come from a model or a repository. */

import { CancellationError, commands, window } from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import manifest from "../package.json";

const ONE_LINE = 40;
const TITLES = new Map(manifest.contributes.commands.map(({ command, title }) => [command, title]));

/** VS Code turns `[text](command:…)` in a notification into a link that runs the command. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

/** The server's commands by their titles in the palette, for its messages. */
export const COMMAND_NAMES = Object.fromEntries(
  [...TITLES].map(([command, title]) => [command.replace("piLsp", "pi"), `"pi-lsp: ${title}"`]),
);

type Show = (message: string, ...buttons: string[]) => Thenable<string | undefined>;

/** Each command that the text names gets a button. */
async function notify(show: Show, raw: string, more: string[] = []): Promise<string | undefined> {
  const text = withoutLinks(raw);
  const named = [...TITLES].filter(([, title]) => text.includes(`"pi-lsp: ${title}"`));
  const buttons = [...more, ...named.map(([, title]) => title)];
  // A notification is cut to one line unless it has a button.
  const expander = buttons.length === 0 && text.length > ONE_LINE ? ["OK"] : [];
  const pressed = await show(`pi-lsp: ${text}`, ...buttons, ...expander);
  const [command] = named.find(([, title]) => title === pressed) ?? [];
  if (command) {
    await commands.executeCommand(command);
  }
  return pressed;
}

export function inform(text: string): void {
  void notify(window.showInformationMessage, text);
}

export function warn(text: string): void {
  void notify(window.showWarningMessage, text);
}

export function complain(text: string, buttons?: string[]): Promise<string | undefined> {
  return notify(window.showErrorMessage, text, buttons);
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
