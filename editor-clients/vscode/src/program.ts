/** Finding the server's program, never in the workspace: a cloned repository could supply one. */

import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, isAbsolute, join } from "node:path";
import { workspace } from "vscode";

export const SERVER_PATH = "piLsp.serverPath";

export function findProgram(): string {
  const setting = workspace.getConfiguration().get(SERVER_PATH, "").trim() || "pi-lsp";
  const wanted = setting.replace(/^~(?=[/\\])/, homedir);
  const found = candidates(wanted).find(isProgram);
  if (!found) {
    throw new Error(
      `The server "${setting}" was not found. Install it with \`pipx install .\` in a clone of` +
        ` the pi-lsp repository, or set ${SERVER_PATH} to its absolute path.`,
    );
  }
  return found;
}

function candidates(wanted: string): string[] {
  if (wanted !== basename(wanted)) {
    return isAbsolute(wanted) ? [wanted] : [];
  }
  // An editor started from the desktop often lacks pipx's folder in its PATH.
  const folders = [...(process.env.PATH ?? "").split(delimiter), join(homedir(), ".local", "bin")];
  const name = process.platform === "win32" ? `${basename(wanted, ".exe")}.exe` : wanted;
  return folders.filter(isAbsolute).map((folder) => join(folder, name));
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
