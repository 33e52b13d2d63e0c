/** Labelled points in the model's conversations. */

import { inform } from "./messages";
import { askText, pick } from "./prompts";
import type { Server } from "./server";

export async function setKickoff(server: Server): Promise<void> {
  const label = await askText("A label for the current point");
  await server.run("pi.kickoff.set", { label });
  inform(`The current point is labelled ${label}.`);
}

export async function goToKickoff(server: Server): Promise<void> {
  const point = await pickLabel(server, "Return to which kickoff point?");
  await server.run("pi.kickoff.go", point);
  inform(`The next plan or step starts from ${point.label}.`);
}

export async function removeKickoff(server: Server): Promise<void> {
  const point = await pickLabel(server, "Remove which label?");
  await server.run("pi.kickoff.remove", point);
  inform(`The label ${point.label} is removed.`);
}

async function pickLabel(server: Server, title: string) {
  const { root, tree } = await server.list("pi.kickoff.list");
  const items = tree.flatMap((node) =>
    node.labels.map((label) => ({ label, detail: node.summary })),
  );
  const ifNone = 'No point has a label. Add one with "pi-lsp: Set Kickoff Point".';
  return { root, label: (await pick(items, ifNone, { title })).label };
}
