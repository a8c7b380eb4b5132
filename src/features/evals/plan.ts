import pMap from "p-map";
import * as z from "zod";
import type { AgentSpec } from "../../config/agent-spec.ts";
import { matchesGlob } from "../../config/glob.ts";
import { HoldfastError, isHoldfastError } from "../../contract/errors.ts";
import type { EvalRequest } from "../../contract/evals.ts";
import { CONNECTION_LIMIT } from "../../contract/limits.ts";
import {
  type AgentHost,
  agentMethods,
  type CommitOptions,
  findCommit,
  invalidAgent,
  isDraft,
  modelOf,
  type RunRequest,
  type Snapshot,
  storeDraft,
  toChanges,
  toText,
} from "../../core/index.ts";
import { qualifyModel } from "../../models/names.ts";
import { readSuite, rubricFor, type Suite, suitePaths } from "./suite.ts";

const Side = z.object({ pin: z.string(), commit: z.string().nullable() });

/** An eval's parameters. All are resolved before it starts, so that a mistake is refused at no cost. */
export const Plan = z.object({
  candidate: Side,
  baseline: Side.nullable(),
  judge: z.string().nullable(),
  cases: z.array(z.object({ path: z.string(), id: z.string(), category: z.string() })),
});
export type Plan = z.infer<typeof Plan>;

type Caller = Pick<CommitOptions, "mayNameSecrets" | "confinedTo">;

export async function loadSuite(snapshot: Snapshot): Promise<Suite> {
  const read = async (path: string) => [path, toText((await snapshot.read(path)) ?? new Uint8Array())] as const;
  const suite = readSuite(new Map(await pMap(suitePaths(snapshot.paths), read, CONNECTION_LIMIT)));
  if (suite.diagnostics.length > 0) throw invalidAgent(suite.diagnostics);
  return suite;
}

async function planEval(host: AgentHost, request: EvalRequest, caller: Caller): Promise<RunRequest> {
  const pin = request.files
    ? await storeDraft(host, toChanges(request.files))
    : findCommit(host.files, request.commit ?? "head").id;
  try {
    const params = await planFor(host, pin, request, caller);
    const input = `Eval of ${params.candidate.commit ?? "a folder"}. Cases: ${params.cases.length}`;
    const task = { kind: "procedure", name: "eval", input, params } as const;
    return { task, trigger: "eval", session: null, ancestors: [], pin, trial: {}, timeoutS: request.timeout_s };
  } catch (error) {
    deleteUnusedDraft(host, pin);
    throw error;
  }
}

export function deleteUnusedDraft(
  { runs, discards, blobs }: Pick<AgentHost, "runs" | "discards" | "blobs">,
  pin: string,
): void {
  const isUsed = () => [...runs.unfinished.values()].some((head) => !head.locks && runs.requestOf(head).pin === pin);
  if (isDraft(pin) && !isUsed()) discards.add({ keys: [blobs.keyOf(pin)] });
}

async function planFor(host: AgentHost, pin: string, request: EvalRequest, caller: Caller): Promise<Plan> {
  const sideAt = async (at: string) => {
    await host.pins.check(at, caller);
    return { pin: at, commit: (await host.pins.read(at)).snapshot.commit };
  };
  const candidate = await sideAt(pin);
  const baseline = request.baseline === undefined ? null : await sideAt(findCommit(host.files, request.baseline).id);
  const { snapshot, spec } = await host.pins.read(pin);
  const { cases: all, rubric } = await loadSuite(snapshot);

  const { cases: globs = ["*"] } = request;
  const named = (glob: string) =>
    all.filter(({ id, category }) => matchesGlob(glob, id) || matchesGlob(glob, category));
  if (all.length === 0)
    throw new HoldfastError("invalid_request", "There are no cases. Write one in evals/golden/, or record a run.");
  const unmatched = globs.find((glob) => named(glob).length === 0);
  if (unmatched !== undefined)
    throw new HoldfastError("invalid_request", `cases: no case has the id or category ${unmatched}.`);
  const cases = [...new Set(globs.flatMap(named))];

  const isJudged = cases.some((golden) => rubricFor(golden, rubric));
  const judge = isJudged ? await chooseJudge(host.models, spec, rubric?.judges ?? [], request.judge) : null;
  return { candidate, baseline, judge, cases: cases.map(({ path, id, category }) => ({ path, id, category })) };
}

/** The first model in judge.md that can be called and is not the agent's own, or else the critic's model. */
async function chooseJudge(
  models: AgentHost["models"],
  spec: AgentSpec,
  listed: string[],
  chosen?: string,
): Promise<string> {
  const others = chosen ? [] : listed.flatMap((name) => qualifyModel(name) ?? []).filter((name) => name !== spec.model);
  for (const model of others) {
    try {
      await models.resolve(model, spec);
      return model;
    } catch (error) {
      if (!isHoldfastError(error)) throw error;
    }
  }
  const model = modelOf({ kind: "conversation", input: "", model: chosen ?? spec.review?.model }, spec);
  await models.resolve(model, spec).catch((error: unknown) => {
    throw isHoldfastError(error) ? new HoldfastError("invalid_request", `judge: ${error.message}`) : error;
  });
  return model;
}

export const evalMethods = agentMethods("evals", { plan: planEval });
