/** How the language client is set up. */

import { homedir } from "node:os";
import { type LogOutputChannel, window, workspace } from "vscode";
import {
  CloseAction,
  ErrorAction,
  type ErrorHandler,
  LanguageClient,
  MessageType,
  type Middleware,
  RevealOutputChannelOn,
  ShowMessageNotification,
  type ShowMessageParams,
  State,
} from "vscode-languageclient/node";
import { COMMAND_NAMES, complain, inform, warn } from "./messages";

const NOTICE_MS = 15_000;

/** The library would retry a server that never started, with a pile of errors each time. */
const GIVE_UP: ErrorHandler = {
  error: () => ({ action: ErrorAction.Continue, handled: true }),
  closed: () => ({ action: CloseAction.DoNotRestart, handled: true }),
};

export function createClient(
  command: string,
  keys: Record<string, string>,
  outputChannel: LogOutputChannel,
  middleware: Middleware,
): LanguageClient {
  const options = { env: { ...process.env, ...keys }, cwd: homedir() };
  const program = { command, args: ["serve"], options };
  let handler = GIVE_UP;
  const client = new LanguageClient("piLsp", "pi-lsp", program, {
    documentSelector: [{ scheme: "file" }, { scheme: "untitled" }],
    initializationOptions: () => ({
      delivery: "result",
      previews: true,
      drafts: true,
      fileNotices: true,
      opensBeside: true,
      commandNames: COMMAND_NAMES,
      rulesNotice: workspace.getConfiguration("piLsp").get<string>("rulesNotice"),
    }),
    synchronize: { configurationSection: "piLsp.rulesNotice" },
    initializationFailedHandler: () => false,
    errorHandler: { error: (...args) => handler.error(...args), closed: () => handler.closed() },
    revealOutputChannelOn: RevealOutputChannelOn.Never,
    outputChannel,
    middleware,
  });
  const restartAfterCrash = client.createDefaultErrorHandler();
  client.onDidChangeState(({ newState }) => {
    if (newState === State.Running) {
      handler = restartAfterCrash;
    }
  });
  client.onNotification(ShowMessageNotification.type, showMessage);
  // VS Code reloads the files itself.
  client.onNotification("pi/filesChanged", ({ message }: { message: string | null }) => {
    if (message) {
      window.setStatusBarMessage(`pi-lsp: ${message}`, NOTICE_MS);
    }
  });
  return client;
}

function showMessage({ type, message }: ShowMessageParams): void {
  const text = message.replace(/^pi-lsp: /, "");
  if (type === MessageType.Error) {
    void complain(text);
  } else {
    (type === MessageType.Warning ? warn : inform)(text);
  }
}
