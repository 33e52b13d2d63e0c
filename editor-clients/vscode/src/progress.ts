/** The server's running work: each command as a notification with Cancel, and the index builds. */

import { EventEmitter, type Progress, ProgressLocation, window } from "vscode";
import type {
  ProgressToken,
  WorkDoneProgressBegin,
  WorkDoneProgressEnd,
  WorkDoneProgressReport,
} from "vscode-languageclient/node";
import { withoutLinks } from "./messages";

type Step = WorkDoneProgressBegin | WorkDoneProgressReport | WorkDoneProgressEnd;

interface Notification {
  progress: Progress<{ message?: string }>;
  close: () => void;
}

export class RunningWork {
  private readonly commands = new Map<ProgressToken, Notification>();
  private readonly builds = new Map<ProgressToken, number>();
  private readonly built = new EventEmitter<void>();
  readonly onDidIndex = this.built.event;

  constructor(private readonly cancel: (token: ProgressToken) => void) {}

  /** How far the slowest index build has come, if one is running. */
  get indexedPercent(): number | undefined {
    return this.builds.size ? Math.min(...this.builds.values()) : undefined;
  }

  update(token: ProgressToken, step: Step): void {
    if (step.kind === "end") {
      this.end(token);
    } else if (step.percentage !== undefined) {
      // Only an index build knows how far it has come.
      this.builds.set(token, step.percentage);
      this.built.fire();
    } else {
      if (step.kind === "begin") {
        this.notify(token, step.title);
      }
      this.commands.get(token)?.progress.report({ message: withoutLinks(step.message ?? "") });
    }
  }

  cancelCommands(): void {
    this.commands.forEach((_, token) => this.cancel(token));
  }

  /** For when the server has gone, and will send no end. */
  clear(): void {
    [...this.commands.keys(), ...this.builds.keys()].forEach((token) => this.end(token));
  }

  private notify(token: ProgressToken, title: string): void {
    const location = ProgressLocation.Notification;
    const options = { location, title: `pi-lsp: ${title}`, cancellable: true };
    void window.withProgress(options, (progress, cancellation) => {
      cancellation.onCancellationRequested(() => this.cancel(token));
      return new Promise<void>((close) => this.commands.set(token, { progress, close }));
    });
  }

  private end(token: ProgressToken): void {
    this.commands.get(token)?.close();
    this.commands.delete(token);
    if (this.builds.delete(token)) {
      this.built.fire();
    }
  }
}
