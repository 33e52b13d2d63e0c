/** The fields of the server's results that this client reads. docs/reference.md has them all. */

export interface Result {
  root: string;
  warnings: string[];
  report?: string;
}

export interface Place {
  path: string;
  line: number;
  symbol: string | null;
  signature: string | null;
  code: string | null;
  relevance: number | null;
  tier: string | null;
}

export interface Places extends Result {
  places: Place[];
  folder: string | null;
}

export interface Exploration extends Places {
  cited: Place[];
  answer: string | null;
}

export interface Status extends Result {
  version: string;
  index: { root: string; files: number; complete: boolean };
  planMode: boolean;
  usage: { inputTokens: number; outputTokens: number; cost: number } | null;
}

export interface Checkbox {
  id: number;
  text: string;
  done: boolean;
}

export interface Question {
  text: string;
  options: string[];
}

interface Edited extends Result {
  files: { path: string; diff: string }[];
}

interface Plan extends Result {
  path: string | null;
  steps: Checkbox[];
}

interface Todos extends Result {
  path: string;
  todos: Checkbox[];
}

interface Kickoffs extends Result {
  tree: { labels: string[]; summary: string }[];
}

interface WikiPages extends Result {
  folder: string;
  pages: { path: string; line: number; title: string; snippet: string }[];
}

export interface Results {
  "pi.explore": Exploration;
  "pi.read": Places;
  "pi.librarian": Result;
  "pi.edit": Edited & { inferred: string[] };
  "pi.rules.list": Result;
  "pi.rules.check": Result;
  "pi.rules.review": Result;
  "pi.wiki.search": WikiPages;
  "pi.wiki.lint": Result;
  "pi.wiki.stash": Result & { folder: string; path: string };
  "pi.wiki.download": Result;
  "pi.plan.start": Plan;
  "pi.plan.show": Plan;
  "pi.plan.stop": Plan;
  "pi.plan.execute": Edited & { step: number; done: boolean };
  "pi.todo.list": Todos;
  "pi.todo.add": Todos;
  "pi.todo.toggle": Todos;
  "pi.todo.edit": Todos;
  "pi.todo.remove": Todos;
  "pi.todo.clear": Todos;
  "pi.kickoff.list": Kickoffs;
  "pi.kickoff.set": Kickoffs;
  "pi.kickoff.go": Kickoffs;
  "pi.kickoff.remove": Kickoffs;
  "pi.clarify": Result & { questions: Question[] };
  "pi.status": Status;
  "pi.report": Result;
}
