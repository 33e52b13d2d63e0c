/** Plan mode and running a plan's steps. */

import type { Uri } from "vscode";
import { locate, reportOf, showBeside, showWhenReady } from "./editors";
import { inform } from "./messages";
import { askOptional, pickCheckbox } from "./prompts";
import type { Results } from "./results";
import type { Server } from "./server";

const NO_PLAN = 'There is no plan yet. Run "pi-lsp: Start Plan" and give a goal.';

export async function startPlan(server: Server): Promise<void> {
  const goal = await askOptional("Plan what?", "A goal. Leave it empty to only turn plan mode on.");
  await (goal ? writePlan(server, { goal }) : server.run("pi.plan.start"));
}

export function writePlan(server: Server, args: object): Promise<void> {
  return showWhenReady(server.run("pi.plan.start", args).then(fileOf));
}

export function showPlan(server: Server): Promise<void> {
  return showWhenReady(server.run("pi.plan.show", { report: false }).then(fileOf));
}

export async function runStep(server: Server, options: { testFirst?: boolean }): Promise<void> {
  const args = { ...(await pickStep(server)), ...options };
  const result = await server.run("pi.plan.execute", args);
  const { step, done, files } = result;
  if (files.length === 0) {
    return; // a warning has given the model's reason
  }
  const changed = files.map((file) => file.path).join(", ");
  inform(
    done
      ? `Step ${step} is applied: ${changed}.`
      : `The test for step ${step} is written: ${changed}. Run the step again for its code.`,
  );
  await showBeside(reportOf(result));
}

export async function previewStep(server: Server): Promise<void> {
  const args = { ...(await pickStep(server)), dryRun: true };
  await server.report("pi.plan.execute", args);
}

async function pickStep(server: Server): Promise<object> {
  const { root, path, steps } = await server.list("pi.plan.show");
  const pending = steps.filter((step) => !step.done);
  const ifNone = path === null ? NO_PLAN : `${path} has no step left to run.`;
  const { id } = await pickCheckbox(pending, ifNone, "Which step?");
  return { root, plan: path, step: id };
}

function fileOf({ root, path }: Results["pi.plan.show"]): Uri {
  if (path === null) {
    throw new Error(NO_PLAN);
  }
  return locate(root, path);
}
