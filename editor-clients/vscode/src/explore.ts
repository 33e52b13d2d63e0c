/** Explore: a quick pick that ranks as the user types, previews each hit, and can ask the model. */

import {
  CancellationTokenSource,
  type QuickPickItem,
  ThemeIcon,
  type Uri,
  window,
  workspace,
} from "vscode";
import { here, locate, reportOf, showBeside, showLine } from "./editors";
import { describe, inform, showFailure, withTitles } from "./messages";
import { Preview } from "./preview";
import { askText, selectedText } from "./prompts";
import type { Exploration, Place } from "./results";
import type { Server } from "./server";

const TITLE = "Explore";
const PAUSE_MS = 80;
const ASK = "Ask the model";
const NO_MODEL =
  "An answer needs a model. Set CHEAP_MODEL in ~/.config/pi-lsp/config.toml, then run" +
  ' "pi-lsp: Set Key" or "pi-lsp: Restart Server".';

/** A hit has a `place`; the way on to an answer has the `question` that it would send. */
interface Item extends QuickPickItem {
  place?: { uri: Uri; line: number };
  question?: string;
}

export async function explore(server: Server): Promise<void> {
  await server.running();
  new Explorer(server).show(selectedText().includes("\n") ? "" : selectedText());
}

/** The picker ranks for the earlier question too, and the model is asked at once. */
export async function followUp(server: Server): Promise<void> {
  const query = await askText("Follow up on the last answer");
  await server.running();
  const explorer = new Explorer(server, true);
  explorer.show(query);
  await explorer.ask();
}

/** A place's one line of code, or else its signature. */
function lineOf({ code, signature }: Place): string {
  return (code && !code.includes("\n") ? code : (signature ?? "")).trim();
}

/** A picker would draw the `$(name)` of a shell script as an icon. */
function withoutIcons(source: string): string {
  return source.replaceAll(/\$\((?=[\w~-]+\))/g, "\\$&");
}

class Explorer {
  private readonly picker = window.createQuickPick<Item>();
  private readonly preview = new Preview();
  /** Fixed now, since a preview changes the active file. */
  private readonly repository = here();
  private search = new CancellationTokenSource();
  private asked: string | undefined;
  private open = true;
  /** Enter came while the list was still that of an earlier query. */
  private wantsFirstHit = false;

  constructor(
    private readonly server: Server,
    private readonly followUp = false,
  ) {}

  show(query: string): void {
    const { picker } = this;
    picker.title = TITLE;
    picker.placeholder = "A question, or names from the code. Typing sends nothing anywhere.";
    picker.buttons = [{ iconPath: new ThemeIcon("sparkle"), tooltip: ASK }];
    // Untyped, but the only way to stop VS Code from moving labels that match above better hits.
    Object.assign(picker, { sortByLabel: false });
    picker.value = query;
    picker.onDidChangeValue(() => this.typed());
    picker.onDidChangeActive(([item]) => item?.place && this.preview.show(item.place));
    picker.onDidTriggerButton(() => this.ask().catch(showFailure));
    picker.onDidAccept(() => this.accept().catch(showFailure));
    picker.onDidHide(() => this.close());
    picker.show();
    this.typed();
  }

  private get query(): string {
    return this.picker.value.trim();
  }

  private typed(): void {
    this.search.cancel();
    this.wantsFirstHit = false;
    const { token } = (this.search = new CancellationTokenSource());
    const { picker, query } = this;
    picker.busy = query !== "";
    if (!query) {
      picker.items = [];
      return;
    }
    const rank = async () => {
      const local = {
        ...this.repository,
        query,
        followUp: this.followUp,
        answer: false,
        rerank: false,
      };
      const result = await this.server.query("pi.explore", local, token).catch(describe);
      if (token.isCancellationRequested) {
        return;
      }
      picker.busy = false;
      if (typeof result === "string") {
        picker.items = [{ label: "$(error) No ranking", detail: result, alwaysShow: true }];
      } else {
        this.list(result, query);
        if (this.wantsFirstHit) {
          await this.go(picker.items[0]).catch(showFailure);
        }
      }
    };
    const pause = setTimeout(() => void rank(), PAUSE_MS);
    token.onCancellationRequested(() => clearTimeout(pause));
  }

  private list(result: Exploration, question: string): void {
    const row = (place: Place, note: string) => ({
      label: `${place.path}:${place.line}`,
      description: [place.symbol, `(${note})`].filter(Boolean).join(" "),
      detail: withoutIcons(lineOf(place)),
      place: { uri: locate(result.folder ?? result.root, place.path), line: place.line },
    });
    const cited = result.cited.map((place) => row(place, "cited"));
    const ranked = result.places
      .map((place) => row(place, place.tier ?? "weak"))
      .filter(({ label }) => !cited.some((other) => other.label === label));
    const hits = [...cited, ...ranked];
    const ask = { label: `$(sparkle) ${ASK}`, description: question, question };
    this.picker.title = [
      hits.length ? TITLE : "No file matches",
      ...result.warnings.map(withTitles),
    ].join(". ");
    this.picker.items = [...hits, ask].map((item) => ({ ...item, alwaysShow: true }));
  }

  private async accept(): Promise<void> {
    const [item] = this.picker.selectedItems;
    if (this.picker.busy) {
      this.wantsFirstHit = true;
    } else if (item?.question === this.query) {
      await this.ask();
    } else {
      await this.go(item);
    }
  }

  private async go(item: Item | undefined): Promise<void> {
    const place = item?.place;
    if (place) {
      const ending = this.preview.end(() => showLine(place.uri, place.line, { preview: false }));
      this.picker.hide();
      await ending;
    }
  }

  /** The picker stays for browsing the hits, and closing it leaves the model at work. */
  async ask(): Promise<void> {
    const { query } = this;
    if (!query || query === this.asked) {
      return;
    }
    this.asked = query;
    const thoroughness = workspace.getConfiguration("piLsp").get<string>("thoroughness");
    const args = { ...this.repository, query, thoroughness, followUp: this.followUp };
    const relist = (result: Exploration) => {
      if (this.open && this.query === query) {
        this.search.cancel(); // a ranking that is still on its way is the poorer one
        this.picker.busy = false;
        this.list(result, query);
      }
    };
    let modelStarted = false;
    const result = await this.server
      .run("pi.explore", args, (ranked) => {
        modelStarted = true;
        relist(ranked);
      })
      .finally(() => (this.asked = undefined));
    if (result.cited.length > 0) {
      relist(result);
    }
    if (result.answer !== null) {
      await showBeside(reportOf(result));
    } else if (!modelStarted) {
      inform(NO_MODEL);
    }
  }

  private close(): void {
    this.open = false;
    this.search.cancel();
    this.picker.dispose();
    void this.preview.end();
  }
}
