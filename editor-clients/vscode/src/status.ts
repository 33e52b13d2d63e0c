/** The status bar item: indexing and plan mode, for the active file's repository. */

import { Disposable, StatusBarAlignment, ThemeColor, window } from "vscode";
import { here } from "./editors";
import { inform } from "./messages";
import type { Status } from "./results";
import type { Server } from "./server";

/** A shell can change plan mode without the server's knowing. Asked only of a focused window. */
const POLL_MS = 5000;
/** A few changed files are indexed with no progress, and so with no word of the end. */
const CATCH_UP_MS = 1000;

export function createStatusItem(server: Server): Disposable {
  const item = window.createStatusBarItem("status", StatusBarAlignment.Right);
  item.name = "pi-lsp";
  item.command = "piLsp.status";
  let status: Status | undefined;
  let asked = 0;
  let poll: NodeJS.Timeout | undefined;

  function draw(): void {
    item.text = label(status, server.work.indexedPercent);
    item.tooltip = status ? summary(status) : "The server is not running. Click to start it.";
    const warning = new ThemeColor("statusBarItem.warningBackground");
    item.backgroundColor = status?.planMode ? warning : undefined;
    item.show();
  }

  async function refresh(): Promise<void> {
    const turn = ++asked;
    const latest = await server.query("pi.status", here()).catch(() => undefined);
    if (turn === asked) {
      status = latest;
      draw();
      const catchingUp =
        status?.index.complete === false && server.work.indexedPercent === undefined;
      clearTimeout(poll);
      poll = setTimeout(refreshIfFocused, catchingUp ? CATCH_UP_MS : POLL_MS);
    }
  }

  const refreshIfFocused = () => void (window.state.focused && refresh());
  return Disposable.from(
    item,
    new Disposable(() => clearTimeout(poll)),
    server.onDidChange(refresh),
    server.work.onDidIndex(() => (server.work.indexedPercent === undefined ? refresh() : draw())),
    window.onDidChangeActiveTextEditor(refresh),
    window.onDidChangeWindowState(refreshIfFocused),
  );
}

export async function showStatus(server: Server): Promise<void> {
  inform(summary(await server.run("pi.status")));
}

function label(status: Status | undefined, percent: number | undefined): string {
  const mode = status?.planMode ? " $(lock) plan mode" : "";
  if (percent !== undefined) {
    return `$(sync~spin) pi-lsp indexing ${percent}%${mode}`;
  }
  if (!status) {
    return "$(error) pi-lsp stopped";
  }
  return status.index.complete ? `$(check) pi-lsp${mode}` : `$(sync~spin) pi-lsp indexing${mode}`;
}

function summary({ version, index, planMode, usage }: Status): string {
  const files = `${index.files.toLocaleString()} files indexed${index.complete ? "" : " so far"}`;
  const spent = usage
    ? ` ${usage.inputTokens + usage.outputTokens} tokens and $${usage.cost.toFixed(4)} spent.`
    : "";
  return `${files} in ${index.root}. Plan mode is ${planMode ? "on" : "off"}.${spent} Version ${version}.`;
}
