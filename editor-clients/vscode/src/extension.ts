/** The entry point. This client only asks and shows: all that pi-lsp knows is in the server. */

import { commands, type ExtensionContext, workspace } from "vscode";
import { registerDrafts } from "./drafts";
import { registerDiffs } from "./clipboard";
import { showFailure } from "./messages";
import { PALETTE } from "./palette";
import { registerPreviews } from "./preview";
import { SERVER_PATH } from "./program";
import { Server } from "./server";
import { createStatusItem } from "./status";

let started: Server | undefined;

export function activate({ secrets, subscriptions }: ExtensionContext): void {
  const server = (started = new Server(secrets));
  for (const [name, handler] of Object.entries(PALETTE)) {
    const run = () => Promise.resolve(handler(server, secrets)).then(() => {}, showFailure);
    subscriptions.push(commands.registerCommand(name, run));
  }
  subscriptions.push(
    createStatusItem(server),
    registerDiffs(),
    registerPreviews(),
    registerDrafts(),
    secrets.onDidChange(() => server.restart()),
    workspace.onDidChangeConfiguration((change) =>
      change.affectsConfiguration(SERVER_PATH) ? server.restart() : undefined,
    ),
  );
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await started?.stop();
}
