/** The checklist in .pi/todo.md. */

import { window } from "vscode";
import { locate } from "./editors";
import { inform } from "./messages";
import { askText, given, pickCheckbox } from "./prompts";
import type { Results } from "./results";
import type { Server } from "./server";

const NO_TODOS = 'There are no todos. Add one with "pi-lsp: Add Todo".';

export async function showTodos(server: Server): Promise<void> {
  const { root, path, todos } = await server.run("pi.todo.list", { report: false });
  if (todos.length === 0) {
    throw new Error(NO_TODOS);
  }
  await window.showTextDocument(locate(root, path));
}

export async function addTodo(server: Server): Promise<void> {
  count(await server.run("pi.todo.add", { text: await askText("What is there to do?") }));
}

export async function toggleTodo(server: Server): Promise<void> {
  const { root, id, done } = await pickTodo(server, "Toggle which todo?");
  count(await server.run("pi.todo.toggle", { root, id, done: !done }));
}

export async function editTodo(server: Server): Promise<void> {
  const { root, id, text } = await pickTodo(server, "Reword which todo?");
  count(await server.run("pi.todo.edit", { root, id, text: await askText("New wording", text) }));
}

export async function removeTodo(server: Server): Promise<void> {
  const { root, id } = await pickTodo(server, "Remove which todo?");
  count(await server.run("pi.todo.remove", { root, id }));
}

export async function clearTodos(server: Server): Promise<void> {
  const choices = [
    { label: "The ticked ones", done: true },
    { label: "All of them", done: false },
  ];
  const { done } = given(await window.showQuickPick(choices, { title: "Clear which todos?" }));
  count(await server.run("pi.todo.clear", { done }));
}

async function pickTodo(server: Server, title: string) {
  const { root, todos } = await server.list("pi.todo.list");
  return { root, ...(await pickCheckbox(todos, NO_TODOS, title)) };
}

function count({ todos }: Results["pi.todo.list"]): void {
  inform(`${todos.filter((todo) => !todo.done).length} of ${todos.length} todos open.`);
}
