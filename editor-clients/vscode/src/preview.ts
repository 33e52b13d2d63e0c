/** Showing the place under a picker's cursor, and going back if the user picks none. */

import { Range, TabInputText, ThemeColor, type Uri, window } from "vscode";
import { describe } from "./messages";

export class Preview {
  private readonly origin = window.activeTextEditor;
  private readonly selection = this.origin?.selection;
  private readonly wasOpen = new Set(textTabs().map(({ name }) => name));
  private readonly shown = new Set<string>();
  private readonly highlight = window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new ThemeColor("editor.rangeHighlightBackground"),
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

  /** The user picked a place, which the caller opens. */
  async end(): Promise<void> {
    this.ended = true;
    await this.opening;
    this.highlight.dispose();
  }

  /** Does nothing after `end`. */
  async restore(): Promise<void> {
    if (this.ended) {
      return;
    }
    await this.end();
    const { origin, selection } = this;
    const active = window.activeTextEditor?.document.uri.toString();
    // Someone who left the picker by clicking on another file means to stay there.
    if (!active || !this.shown.has(active)) {
      return;
    }
    const opened = textTabs().filter(
      ({ tab, name }) => this.shown.has(name) && !this.wasOpen.has(name) && !tab.isDirty,
    );
    await window.tabGroups.close(opened.map(({ tab }) => tab));
    if (origin) {
      await window.showTextDocument(origin.document, { viewColumn: origin.viewColumn, selection });
    }
  }

  private async reveal({ uri, line }: { uri: Uri; line: number }): Promise<void> {
    const selection = new Range(line - 1, 0, line - 1, 0);
    this.shown.add(uri.toString());
    const options = { selection, preview: true, preserveFocus: true };
    (await window.showTextDocument(uri, options)).setDecorations(this.highlight, [selection]);
  }
}

function textTabs() {
  return window.tabGroups.all
    .flatMap((group) => group.tabs)
    .flatMap((tab) =>
      tab.input instanceof TabInputText ? [{ tab, name: tab.input.uri.toString() }] : [],
    );
}
