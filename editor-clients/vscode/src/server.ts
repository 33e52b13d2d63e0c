/** The window's one language client: starting it, and running the server's commands. */

import { randomUUID } from "node:crypto";
import {
  CancellationError,
  type CancellationToken,
  CancellationTokenSource,
  commands,
  EventEmitter,
  type SecretStorage,
  Uri,
  window,
} from "vscode";
import {
  ExecuteCommandRequest,
  type LanguageClient,
  type Middleware,
  type ProgressToken,
  State,
  WorkDoneProgress,
  WorkDoneProgressCancelNotification,
} from "vscode-languageclient/node";
import { createClient } from "./client";
import { draftsSettled, updateDraft } from "./drafts";
import { here, reportOf, showBeside, showFocused, showWhenReady, Wait } from "./editors";
import { explore } from "./explore";
import { storedKeys } from "./keys";
import { complain, describe, warn } from "./messages";
import { findProgram, SERVER_PATH } from "./program";
import { RunningWork } from "./progress";
import type { Results } from "./results";

const DID_NOT_START =
  "The server stopped as it started. Run `pi-lsp doctor` in a shell, or see Output.";

interface PreviewParams {
  token: ProgressToken;
  root: string;
  result: object;
}

interface ActionArguments {
  delivery?: string;
  query?: string;
  answer?: boolean;
}

export class Server {
  readonly work = new RunningWork((token) => void this.cancel(token));
  private readonly log = window.createOutputChannel("pi-lsp", { log: true });
  private readonly changed = new EventEmitter<void>();
  /** Fires when the server starts or stops, and after each command that the user ran. */
  readonly onDidChange = this.changed.event;
  private readonly previews = new Map<ProgressToken, ((result: never) => void) | undefined>();
  /** Undefined when there was no program to start. */
  private client: Promise<LanguageClient | undefined> = Promise.resolve(undefined);
  /** For the last command that the user ran. */
  private wait = new Wait();

  constructor(private readonly secrets: SecretStorage) {}

  async restart(): Promise<void> {
    this.client = this.stop().then(() => this.start());
    await this.client;
    this.changed.fire();
  }

  async stop(): Promise<void> {
    const client = await settled(this.client);
    await client?.dispose().catch((error: unknown) => this.log.warn(describe(error)));
  }

  /** Runs a command that the user asked for, and shows its progress and its warnings. */
  async run<C extends keyof Results>(
    command: C,
    args: object = {},
    onPreview?: (result: Results[C]) => void,
  ): Promise<Results[C]> {
    const result = await this.runWithProgress(command, args, onPreview);
    if (result.warnings.length > 0) {
      warn(result.warnings.join(" "));
    }
    return result;
  }

  /** Runs a command and opens its report, which holds its warnings. */
  report(command: keyof Results, args: object = {}): Promise<void> {
    return showWhenReady(this.runWithProgress(command, args).then(reportOf));
  }

  /** Runs a command unseen: nothing listens to its token, and it leaves the last report alone. */
  async query<C extends keyof Results>(
    command: C,
    args: object,
    cancellation: CancellationToken = new CancellationTokenSource().token,
  ): Promise<Results[C]> {
    const client = await settled(this.client);
    if (!client?.isRunning()) {
      throw new Error('The server is not running. Run "pi-lsp: Restart Server".');
    }
    const request = {
      command,
      arguments: [{ ...args, report: false }],
      workDoneToken: randomUUID(),
    };
    return (await client.sendRequest(
      ExecuteCommandRequest.type,
      request,
      cancellation,
    )) as Results[C];
  }

  /** Fetches what a picker will list. */
  async list<C extends keyof Results>(command: C): Promise<Results[C]> {
    await this.running();
    return this.query(command, here());
  }

  /** Tries another start if need be, since the user may have just installed the server. */
  async running(): Promise<LanguageClient> {
    if (!(await settled(this.client))?.isRunning()) {
      await this.restart();
    }
    const client = await this.client;
    if (!client?.isRunning()) {
      throw new CancellationError(); // the start has said why it failed
    }
    return client;
  }

  private async runWithProgress<C extends keyof Results>(
    command: C,
    args: object,
    onPreview?: (result: Results[C]) => void,
  ): Promise<Results[C]> {
    this.wait = new Wait();
    const request = { command, arguments: [{ ...here(), ...args }], workDoneToken: randomUUID() };
    const client = await this.running();
    const progress = client.onProgress(WorkDoneProgress.type, request.workDoneToken, () => {});
    this.previews.set(request.workDoneToken, onPreview);
    try {
      const result = (await client.sendRequest(ExecuteCommandRequest.type, request)) as Results[C];
      await draftsSettled();
      return result;
    } finally {
      this.previews.delete(request.workDoneToken);
      this.work.update(request.workDoneToken, { kind: "end" });
      progress.dispose();
      this.changed.fire();
    }
  }

  private async start(): Promise<LanguageClient | undefined> {
    let client: LanguageClient | undefined;
    try {
      client = createClient(
        findProgram(),
        await storedKeys(this.secrets),
        this.log,
        this.middleware(),
      );
      this.listen(client);
      await client.start();
    } catch (error) {
      void offerSettings(client ? DID_NOT_START : describe(error));
    }
    return client;
  }

  private middleware(): Middleware {
    return {
      handleWorkDoneProgress: (token, step, next) => {
        this.work.update(token, step);
        if (step.kind === "end") {
          next(token, step); // the library has shown nothing, but must forget the token
        }
      },
      window: {
        // The server hears of typing only at the next pause, so it may ask for the focus wrongly.
        showDocument: async ({ uri, takeFocus, selection }) => {
          await draftsSettled(); // the file may be a report that is taking its draft's place
          const range = (await this.client)?.protocol2CodeConverter.asRange(selection);
          await (takeFocus && !this.wait.isOver
            ? showFocused(Uri.parse(uri), range)
            : showBeside(Uri.parse(uri)));
          return { success: true };
        },
      },
      executeCommand: (command, args) => this.runAction(command, args),
    };
  }

  private listen(client: LanguageClient): void {
    client.onNotification("pi/draft", updateDraft);
    client.onNotification("pi/preview", ({ token, root, result }: PreviewParams) => {
      this.previews.get(token)?.({ ...result, root } as never);
    });
    client.onDidChangeState(({ newState }) => {
      if (newState === State.Stopped) {
        this.work.clear();
      }
      this.changed.fire();
    });
  }

  /** A code action's command. The server shows its outcome, so the library must not as well. */
  private async runAction(command: string, args: unknown[]): Promise<unknown> {
    const { delivery, query, answer } = (args[0] ?? {}) as ActionArguments;
    const shownByServer = delivery === "report";
    // "Who uses this" is after places, which the picker shows better than a report does.
    if (command === "pi.explore" && shownByServer && answer === false) {
      await explore(this, {}, query);
      return undefined;
    }
    this.wait = new Wait();
    const client = await this.running();
    try {
      return await client.sendRequest(ExecuteCommandRequest.type, { command, arguments: args });
    } catch (error) {
      if (!shownByServer) {
        throw error;
      }
      return undefined;
    } finally {
      this.changed.fire();
    }
  }

  private async cancel(token: ProgressToken): Promise<void> {
    await (await this.client)?.sendNotification(WorkDoneProgressCancelNotification.type, { token });
  }
}

/** After a crash the library starts the server again, and cannot be stopped while it does. */
async function settled(latest: Promise<LanguageClient | undefined>) {
  const client = await latest;
  if (client?.state === State.Starting) {
    await Promise.allSettled([client.start()]);
  }
  return client;
}

async function offerSettings(problem: string): Promise<void> {
  if (await complain(problem, ["Open Settings"])) {
    await commands.executeCommand("workbench.action.openSettings", SERVER_PATH);
  }
}
