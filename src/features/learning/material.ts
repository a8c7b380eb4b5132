import * as z from "zod";
import { HoldfastError } from "../../contract/errors.ts";
import { isPrivateRun } from "../../core/runs/privacy.ts";
import type { Runtime } from "../../core/runs/runtime.ts";
import { findRun } from "../../core/runs/steps/follow.ts";
import { truncateMiddle } from "../../core/runs/workflows/quoted-input.ts";
import type { WorkflowContext } from "../../core/runs/workflows/workflow.ts";
import { citationIn } from "../documents/chunks.ts";
import { chunksOf } from "../documents/store.ts";
import { batchBytesFor, type Item, MAX_BATCHES, pack } from "./batches.ts";
import { runText } from "./run-text.ts";
import type { Distillation } from "./tasks.ts";

/** The batches that a distillation would read. Throws if it cannot be made. */
export async function planDistillation(runtime: Runtime, { from, id, model }: Distillation): Promise<string[][]> {
  if (from === "run") {
    const { head, request } = findRun(runtime, id);
    if (isPrivateRun(runtime, request))
      throw new HoldfastError(
        "invalid_request",
        "Under `memory: per_session` this run is private, and a skill would reach every session.",
      );
    if (head.status === "succeeded" && request.task.kind === "conversation") return [[id]];
    throw new HoldfastError(
      "invalid_request",
      `Only a conversation that succeeded can become a skill. This run is a ${request.task.kind}, and ${head.status}.`,
    );
  }
  const batches = pack(
    chunksOf(runtime, id).map(({ path, size }) => ({ id: path, size })),
    await batchBytesFor(runtime, model),
  );
  if (batches.length <= MAX_BATCHES) return batches;
  throw new HoldfastError(
    "too_large",
    `${id} would take ${batches.length} batches, and a run reads ${MAX_BATCHES}. Split it, and ingest the parts.`,
  );
}

export async function materialOf(runtime: Runtime, context: WorkflowContext, params: Distillation) {
  const maxChars = await batchBytesFor(runtime, params.model);
  return {
    batches: await context.once("plan", z.array(z.array(z.string())), () => planDistillation(runtime, params)),
    async load(id: string): Promise<Item | undefined> {
      const text =
        params.from === "run" ? runText(runtime, findRun(runtime, id), maxChars) : await runtime.files.readText(id);
      return text === null ? undefined : { id, text: truncateMiddle(text, maxChars) };
    },
    trigger: "distill",
    options: params,
  };
}

/** "report.pdf, page 3 (documents/report.pdf/0003.md)" */
export function citationOf({ id, text }: Item): string {
  const citation = citationIn(text);
  return citation ? `${citation} (${id})` : id;
}
