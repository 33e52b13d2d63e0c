/** Where the user is working, and opening files without getting in their way. */

import { existsSync, realpathSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import {
  Range,
  type Tab,
  TabInputText,
  type TextDocumentShowOptions,
  type TextEditor,
  Uri,
  ViewColumn,
  window,
  workspace,
} from "vscode";
import type { Result } from "./results";

/** Later than this, the user may have gone back to typing. */
const PROMPT_MS = 2500;

/** The argument that makes the server run a command in the active file's repository. */
export function here(): { uri?: string } {
  const uri = window.activeTextEditor?.document.uri;
  return uri?.scheme === "file" ? { uri: uri.toString() } : {};
}

/** The active file, if it is in one of the window's folders. */
export function activePath(): string | undefined {
  const uri = window.activeTextEditor?.document.uri;
  return uri?.scheme === "file" && workspace.getWorkspaceFolder(uri) ? uri.fsPath : undefined;
}

/** The server resolves links, and VS Code would open a file twice under two names. */
export function locate(folder: string, path: string): Uri {
  const location = resolve(folder, path);
  for (const { uri } of workspace.workspaceFolders ?? []) {
    const real = existsSync(uri.fsPath) && realpathSync(uri.fsPath) + sep;
    if (real && location.startsWith(real)) {
      return Uri.file(join(uri.fsPath, location.slice(real.length)));
    }
  }
  return Uri.file(location);
}

export async function showLine(
  uri: Uri,
  line: number,
  options: TextDocumentShowOptions = {},
): Promise<void> {
  await window.showTextDocument(uri, {
    selection: new Range(line - 1, 0, line - 1, 0),
    ...options,
  });
}

export function tabsOf(isWanted: (uri: Uri) => boolean): Tab[] {
  const tabs = window.tabGroups.all.flatMap((group) => group.tabs);
  return tabs.filter(({ input }) => input instanceof TabInputText && isWanted(input.uri));
}

/** The column in which a file is in view, if it is. */
function columnOf(uri: Uri): ViewColumn | undefined {
  const isIt = ({ document }: TextEditor) => document.uri.toString() === uri.toString();
  return window.visibleTextEditors.find(isIt)?.viewColumn;
}

export async function showBeside(uri: Uri): Promise<void> {
  const beside = window.tabGroups.activeTabGroup.activeTab ? ViewColumn.Beside : undefined;
  const viewColumn = columnOf(uri) ?? beside;
  await window.showTextDocument(uri, { viewColumn, preserveFocus: true, preview: false });
}

export async function showFocused(uri: Uri, selection?: Range): Promise<void> {
  await window.showTextDocument(uri, { viewColumn: columnOf(uri), selection });
}

/** The user's wait for a command, from now until they type or turn to another file. */
export class Wait {
  private readonly editor = window.activeTextEditor;
  private readonly version = this.editor?.document.version;

  get isOver(): boolean {
    const { editor, version } = this;
    return window.activeTextEditor !== editor || editor?.document.version !== version;
  }
}

/** Opens the file that `work` gives: with the focus if the user is still waiting, else beside. */
export async function showWhenReady(work: Promise<Uri>): Promise<void> {
  const deadline = Date.now() + PROMPT_MS;
  const wait = new Wait();
  const uri = await work;
  await (wait.isOver || Date.now() > deadline ? showBeside(uri) : showFocused(uri));
}

export function isReport(uri: Uri): boolean {
  return /\/pi-lsp\/reports\/.*\.md$/.test(uri.path);
}

export function reportOf(result: Result): Uri {
  if (!result.report) {
    throw new Error("The report could not be saved. Make pi-lsp's state folder writable.");
  }
  return Uri.file(result.report);
}
