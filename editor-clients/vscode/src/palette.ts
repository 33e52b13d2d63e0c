/** What each command in the palette does. package.json has their titles. */

import type { SecretStorage } from "vscode";
import { clarify } from "./clarify";
import { applyClipboard } from "./clipboard";
import { activePath } from "./editors";
import { explore, exploreLibrary, followUp, read } from "./explore";
import { removeKey, setKey } from "./keys";
import { goToKickoff, removeKickoff, setKickoff } from "./kickoffs";
import { previewStep, runStep, showPlan, startPlan } from "./plans";
import { askText } from "./prompts";
import type { Server } from "./server";
import { showStatus } from "./status";
import { addTodo, clearTodos, editTodo, removeTodo, showTodos, toggleTodo } from "./todos";
import { downloadEmbedder, searchWiki, stash } from "./wiki";

type Handler = (server: Server, secrets: SecretStorage) => unknown;

/** The client library registers the server's own `pi.*` names, so these must differ. */
export const PALETTE: Record<string, Handler> = {
  "piLsp.explore": (server) => explore(server),
  "piLsp.exploreLibrary": exploreLibrary,
  "piLsp.read": read,
  "piLsp.followUp": followUp,
  "piLsp.librarian": askLibrarian,
  "piLsp.librarian.followUp": followUpWithLibrarian,
  "piLsp.edit": applyClipboard,
  "piLsp.rules.list": (server) => server.report("pi.rules.list", { path: activePath() }),
  "piLsp.rules.check": (server) => server.report("pi.rules.check"),
  "piLsp.rules.review": reviewFile,
  "piLsp.wiki.search": searchWiki,
  "piLsp.wiki.stash": stash,
  "piLsp.wiki.lint": (server) => server.report("pi.wiki.lint"),
  "piLsp.wiki.download": downloadEmbedder,
  "piLsp.clarify": clarify,
  "piLsp.plan.start": startPlan,
  "piLsp.plan.show": showPlan,
  "piLsp.plan.stop": (server) => server.run("pi.plan.stop"),
  "piLsp.plan.execute": (server) => runStep(server, {}),
  "piLsp.plan.executeTestFirst": (server) => runStep(server, { testFirst: true }),
  "piLsp.plan.preview": previewStep,
  "piLsp.todo.list": showTodos,
  "piLsp.todo.add": addTodo,
  "piLsp.todo.toggle": toggleTodo,
  "piLsp.todo.edit": editTodo,
  "piLsp.todo.remove": removeTodo,
  "piLsp.todo.clear": clearTodos,
  "piLsp.kickoff.list": (server) => server.report("pi.kickoff.list"),
  "piLsp.kickoff.set": setKickoff,
  "piLsp.kickoff.go": goToKickoff,
  "piLsp.kickoff.remove": removeKickoff,
  "piLsp.report": (server) => server.run("pi.report"),
  "piLsp.status": showStatus,
  "piLsp.cancel": (server) => server.work.cancelCommands(),
  "piLsp.setKey": (_, secrets) => setKey(secrets),
  "piLsp.removeKey": (_, secrets) => removeKey(secrets),
  "piLsp.restart": (server) => server.restart(),
};

async function askLibrarian(server: Server): Promise<void> {
  const query = await askText("What should the librarian research?");
  await server.report("pi.librarian", { query, path: activePath() });
}

async function followUpWithLibrarian(server: Server): Promise<void> {
  const query = await askText("Follow up with the librarian");
  await server.report("pi.librarian", { query, path: activePath(), followUp: true });
}

async function reviewFile(server: Server): Promise<void> {
  const path = activePath();
  if (!path) {
    throw new Error("Open the file to review first.");
  }
  await server.report("pi.rules.review", { paths: [path] });
}
