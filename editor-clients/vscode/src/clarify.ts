/** Clarify: the model's questions in pickers, then a plan from the answers. */

import { type QuickPickItem, window } from "vscode";
import { writePlan } from "./plans";
import { askOptional, askText, given, textOf } from "./prompts";
import type { Question } from "./results";
import type { Server } from "./server";

const WHAT = "What do you want done?";
const OWN: QuickPickItem = { label: "$(edit) Something else…", alwaysShow: true };
const SKIP: QuickPickItem = { label: "$(debug-step-over) Skip", alwaysShow: true };

export async function clarify(server: Server): Promise<void> {
  const goal = await askRequest();
  const { questions, root } = await server.run("pi.clarify", { text: goal, write: false });
  const answers = [];
  for (const [position, question] of questions.entries()) {
    const answer = await answerTo(question, `${position + 1}/${questions.length} ${question.text}`);
    answers.push({ question: question.text, options: question.options, answer });
  }
  await writePlan(server, { goal, answers, root });
}

/** A selection may be a stray one, so it is named and has to be accepted. */
async function askRequest(): Promise<string> {
  const editor = window.activeTextEditor;
  if (!editor?.document.getText(editor.selection).trim()) {
    return askText(WHAT);
  }
  const { text, name } = textOf(editor);
  return (await askOptional(WHAT, `A request. Leave it empty to send ${name}.`)) ?? text.trim();
}

/** Undefined for a skipped question, which becomes a warning on the plan. */
async function answerTo({ options }: Question, title: string): Promise<string | undefined> {
  const typeAnswer = () => askOptional(title, "Your answer. Leave it empty to skip the question.");
  if (options.length === 0) {
    return typeAnswer();
  }
  const items = [...options.map((label) => ({ label })), OWN, SKIP];
  const picked = given(await window.showQuickPick(items, { title, ignoreFocusOut: true }));
  if (picked === OWN) {
    return typeAnswer();
  }
  return picked === SKIP ? undefined : picked.label;
}
