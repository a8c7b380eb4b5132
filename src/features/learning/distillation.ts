import * as z from "zod";
import { HoldfastError } from "../../contract/errors.ts";
import { type AgentHost, agentMethods, truncateMiddle, type WorkflowContext } from "../../core/index.ts";
import { chunksOf, citationIn } from "../documents/index.ts";
import { type BatchJob, batchBytesFor, type Item, MAX_BATCHES, pack, readInBatches, runText } from "./batches.ts";
import type { Distillation } from "./tasks.ts";

/** The batches that a distillation would read. Throws if it cannot be made. */
async function planDistillation(host: AgentHost, { from, id, model }: Distillation): Promise<string[][]> {
  if (from === "run") {
    const { record, request } = host.runs.find(id);
    if (host.runs.isPrivate(request))
      throw new HoldfastError(
        "invalid_request",
        "Under `memory: per_session` this run is private, and a skill would reach every session.",
      );
    if (record.status === "succeeded" && request.task.kind === "conversation") return [[id]];
    throw new HoldfastError(
      "invalid_request",
      `Only a conversation that succeeded can become a skill. This run is a ${request.task.kind}, and ${record.status}.`,
    );
  }
  const chunks = chunksOf(host, id).map(({ path, size }) => ({ id: path, size }));
  const batches = pack(chunks, await batchBytesFor(host, model));
  if (batches.length <= MAX_BATCHES) return batches;
  throw new HoldfastError(
    "too_large",
    `${id} would take ${batches.length} batches, and a run reads ${MAX_BATCHES}. Split it, and ingest the parts.`,
  );
}

/** Reads a distillation's document or run in batches. */
export async function readSource<Answer>(
  host: AgentHost,
  context: WorkflowContext,
  params: Distillation,
  job: Pick<BatchJob<Answer>, "shape" | "role" | "preamble">,
) {
  const maxChars = await batchBytesFor(host, params.model);
  return readInBatches(host, context, {
    ...job,
    batches: await context.once("plan", z.array(z.array(z.string())), () => planDistillation(host, params)),
    async load(id: string): Promise<Item | undefined> {
      const text =
        params.from === "run" ? runText(host.runs, host.runs.find(id), maxChars) : await host.files.readText(id);
      return text === null ? undefined : { id, text: truncateMiddle(text, maxChars) };
    },
    trigger: "distill",
    options: params,
  });
}

/** "report.pdf, page 3 (documents/report.pdf/0003.md)" */
export function citationOf({ id, text }: Item): string {
  const citation = citationIn(text);
  return citation ? `${citation} (${id})` : id;
}

export const learningMethods = agentMethods("learning", {
  /** Validates up front, so that a mistake is an HTTP error and not a failed run with an alert. */
  checkDistillation: async (host, params: Distillation) => void (await planDistillation(host, params)),
});
