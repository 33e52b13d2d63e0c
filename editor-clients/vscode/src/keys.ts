/** API keys, kept in SecretStorage under the names that the server reads from its environment. */

import { type SecretStorage, window } from "vscode";
import { inform } from "./messages";
import { given, pick } from "./prompts";

const KEYS = {
  OPENROUTER_API_KEY: "OpenRouter",
  OPENAI_API_KEY: "OpenAI",
  PI_LSP_MODEL_KEY: "The server at PI_LSP_MODEL_URL",
  COHERE_API_KEY: "Cohere, for reranking",
  PI_LSP_RERANK_KEY: "The server at PI_LSP_RERANK_URL",
  PI_LSP_EMBED_KEY: "The server at PI_LSP_EMBED_URL",
  EXA_API_KEY: "Exa, for the librarian's web search",
  CONTEXT7_API_KEY: "Context7, for a higher quota",
};

export async function storedKeys(secrets: SecretStorage): Promise<Record<string, string>> {
  const stored: Record<string, string> = {};
  for (const name of Object.keys(KEYS)) {
    const key = await secrets.get(name);
    if (key) {
      stored[name] = key;
    }
  }
  return stored;
}

export async function setKey(secrets: SecretStorage): Promise<void> {
  const stored = await storedKeys(secrets);
  const items = Object.entries(KEYS).map(([label, use]) => ({
    label,
    description: label in stored ? `${use} (stored)` : use,
  }));
  const { label } = given(await window.showQuickPick(items, { title: "Set which key?" }));
  const typed = await window.showInputBox({
    title: `The value of ${label}`,
    password: true,
    ignoreFocusOut: true,
    validateInput: (key) => (/^[!-~][ -~]*$/.test(key.trim()) ? "" : "Paste one line of ASCII."),
  });
  await secrets.store(label, given(typed).trim());
  inform(`${label} is stored.`);
}

export async function removeKey(secrets: SecretStorage): Promise<void> {
  const items = Object.keys(await storedKeys(secrets)).map((label) => ({ label }));
  const { label } = await pick(items, "No key is stored.", { title: "Remove which key?" });
  await secrets.delete(label);
  inform(`${label} is removed.`);
}
