/**
 * Showing the place under a picker's cursor. It is a read-only copy under a scheme of its own, so
 * no open tab loses its cursor or its scroll position, and going back is only closing the copy.
 */

import {
  Disposable,
  EventEmitter,
  Range,
  TabInputText,
  TextEditorSelectionChangeKind,
  ThemeColor,
  type Uri,
  window,
  workspace,
} from "vscode";
import { tabsOf } from "./editors";
import { describe } from "./messages";

const SCHEME = "pi-lsp-preview";
const outdated = new EventEmitter<Uri>();

export function registerPreviews(): Disposable {
  return workspace.registerTextDocumentContentProvider(SCHEME, {
    onDidChange: outdated.event,
    async provideTextDocumentContent(copy) {
      const uri = original(copy);
      const open = workspace.textDocuments.find((it) => it.uri.toString() === uri.toString());
      return open?.getText() ?? new TextDecoder().decode(await workspace.fs.readFile(uri));
    },
  });
}

export class Preview {
  private readonly group = window.tabGroups.activeTabGroup;
  private readonly origin = this.group.activeTab;
  /** A group has one tab in italics, and the copy takes its place. */
  private readonly displaced = this.group.tabs.find((tab) => tab.isPreview);
  private readonly highlight = window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new ThemeColor("editor.rangeHighlightBackground"),
  });
  private readonly listener = window.onDidChangeTextEditorSelection(({ kind, textEditor }) => {
    const { document, selection } = textEditor;
    if (kind === TextEditorSelectionChangeKind.Mouse && document.uri.scheme === SCHEME) {
      void window.showTextDocument(original(document.uri), { selection, preview: false });
    }
  });
  /** One file opens at a time, so that the last one asked for ends on top. */
  private opening = Promise.resolve();
  private latest: object | undefined;
  private ended = false;

  show(place: { uri: Uri; line: number }): void {
    this.latest = place;
    this.opening = this.opening
      .then(() => (this.latest === place && !this.ended ? this.reveal(place) : undefined))
      .catch((error: unknown) => void window.setStatusBarMessage(describe(error), 3000));
  }

  /** Closes the copies, after `chosen` has opened what the user picked. It never takes the focus. */
  async end(chosen?: () => Promise<void>): Promise<void> {
    if (this.ended) {
      return;
    }
    this.ended = true;
    await this.opening;
    await chosen?.();
    const copies = tabsOf((uri) => uri.scheme === SCHEME);
    // Someone who left the picker by clicking on another file means to stay there.
    if (copies.some((tab) => tab.isActive)) {
      await this.bringBackDisplaced();
    }
    const left = copies.filter((tab) => tab.group.tabs.includes(tab));
    await window.tabGroups.close(left, true);
    Disposable.from(this.highlight, this.listener).dispose();
  }

  private async bringBackDisplaced(): Promise<void> {
    const { displaced, origin, group } = this;
    for (const tab of displaced ? new Set([displaced, origin]) : []) {
      if (tab?.input instanceof TabInputText) {
        const options = { viewColumn: group.viewColumn, preview: true, preserveFocus: true };
        await window.showTextDocument(tab.input.uri, options);
      }
    }
  }

  private async reveal({ uri, line }: { uri: Uri; line: number }): Promise<void> {
    const selection = new Range(line - 1, 0, line - 1, 0);
    const copy = uri.with({ scheme: SCHEME });
    outdated.fire(copy);
    const options = { selection, preview: true, preserveFocus: true };
    (await window.showTextDocument(copy, options)).setDecorations(this.highlight, [selection]);
  }
}

function original(copy: Uri): Uri {
  return copy.with({ scheme: "file" });
}
