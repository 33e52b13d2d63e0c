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
import { describe, inform, showFailure } from "./messages";
import { Preview } from "./preview";
import { askText, pick, selectedWords } from "./prompts";
import type { Exploration, Place, Places } from "./results";
import type { Server } from "./server";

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

interface Scope {
  library?: string;
  followUp?: boolean;
}

export async function explore(
  server: Server,
  scope: Scope = {},
  query = selectedWords(),
): Promise<Explorer> {
  await server.running();
  const explorer = new Explorer(server, scope);
  explorer.show(query);
  return explorer;
}

export async function exploreLibrary(server: Server): Promise<void> {
  await explore(server, { library: await askText("Explore which installed package?") });
}

/** Goes to a definition. An outline, or a name's several definitions, is picked from. */
export async function read(server: Server): Promise<void> {
  const title = "Go to which definition? Give a name, such as Oven.preheat, or a file.";
  const target = await askText(title, selectedWords());
  const result = await server.run("pi.read", { target, report: false });
  const rows = result.places.map((place) => rowOf(result, place));
  const [only] = rows.length === 1 ? rows : [];
  const options = { title: target, matchOnDescription: true };
  const { place } = only ?? (await pick(rows, `${target} has no definitions.`, options));
  await showLine(place.uri, place.line, { preview: false });
}

/** The picker ranks for the earlier question too, and the model is asked at once. */
export async function followUp(server: Server): Promise<void> {
  const query = await askText("Follow up on the last answer");
  const explorer = await explore(server, { followUp: true }, query);
  await explorer.ask();
}

/** It shows the place's one line of code, or else its signature. */
function rowOf({ folder, root }: Places, place: Place, note?: string) {
  const { path, line, symbol, code, signature } = place;
  return {
    label: `${path}:${line}`,
    description: [symbol, note && `(${note})`].filter(Boolean).join(" "),
    detail: withoutIcons((code && !code.includes("\n") ? code : (signature ?? "")).trim()),
    place: { uri: locate(folder ?? root, path), line },
  };
}

/** A picker would draw the `$(name)` of a shell script as an icon. */
function withoutIcons(source: string): string {
  return source.replaceAll(/\$\((?=[\w~-]+\))/g, "\\$&");
}

class Explorer {
  private readonly picker = window.createQuickPick<Item>();
  private readonly preview = new Preview();
  /** Fixed now, since a preview changes the active file. */
  private readonly scope: { uri?: string } & Scope;
  private readonly title: string;
  private search = new CancellationTokenSource();
  private asked: string | undefined;
  private open = true;
  /** Enter came while the list was still that of an earlier query. */
  private wantsFirstHit = false;

  constructor(
    private readonly server: Server,
    scope: Scope,
  ) {
    this.scope = { ...here(), ...scope };
    this.title = scope.library ? `Explore ${scope.library}` : "Explore";
  }

  show(query: string): void {
    const { picker } = this;
    picker.title = this.title;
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
      const local = { ...this.scope, query, typing: true };
      const result = await this.server.query("pi.explore", local, token).catch(describe);
      if (token.isCancellationRequested) {
        return;
      }
      picker.busy = false;
      if (typeof result === "string") {
        picker.items = [{ label: "$(error) No ranking", detail: result, alwaysShow: true }];
      } else {
        this.list(result, query, result.warnings);
        if (this.wantsFirstHit) {
          await this.go(picker.items[0]).catch(showFailure);
        }
      }
    };
    const pause = setTimeout(() => void rank(), PAUSE_MS);
    token.onCancellationRequested(() => clearTimeout(pause));
  }

  /** `warnings` join the title, since a notification at each keystroke would be too much. */
  private list(result: Exploration, question: string, warnings: string[] = []): void {
    const cited = result.cited.map((place) => rowOf(result, place, "cited"));
    const ranked = result.places
      .map((place) => rowOf(result, place, place.relevance === null ? "" : (place.tier ?? "weak")))
      .filter(({ label }) => !cited.some((other) => other.label === label));
    const hits = [...cited, ...ranked];
    const ask = { label: `$(sparkle) ${ASK}`, description: question, question };
    const title = hits.length > 0 ? this.title : "No file matches";
    this.picker.title = warnings.length > 0 ? `${title}. ${warnings.join(" ")}` : title;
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
    const args = { ...this.scope, query, thoroughness };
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
