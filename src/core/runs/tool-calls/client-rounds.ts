import { mayBeRemote } from "../../../config/check-rules.ts";
import { MAX_TOOLS } from "../../../config/keys/fields.ts";
import { HoldfastError } from "../../../contract/errors.ts";
import { derivedId } from "../../../storage/ids.ts";
import { answerChecksOf } from "../../hooks.ts";
import type { PriorCall } from "../../tools/tool.ts";
import type { Runtime } from "../runtime.ts";
import { allTools, type ToolDeps } from "../setup.ts";
import { finishedCallsOf } from "../steps/outputs.ts";
import { callsMade, inputOf } from "../steps/queries.ts";
import { truncateMiddle } from "../workflows/quoted-input.ts";
import { isClientTool } from "./client-tools.ts";

// A caller with tools of its own answers each call in a new request, so one task takes several runs: its rounds.

/** The total size of the results of the agent's own calls in all earlier rounds. */
const RESULT_CHARS = 200_000;

export interface RoundQuery {
  /** The names of the caller's tools. */
  tools: string[];
  /** See `ClientTools`. */
  request: string;
  /** The runs of the earlier rounds, as far as the caller's history names them. */
  runIds: string[];
}

export interface Round {
  /** For each of the caller's tools, the name that the model knows it by. */
  aliases: Map<string, string>;
  /** The agent's own calls in the earlier rounds. The caller's history lacks them, and the model must not repeat them. */
  ownCalls: { runId: string; name: string; input: string; output: string }[];
  priorCalls: PriorCall[];
}

export function prepareRound(runtime: Runtime, { tools, request, runIds }: RoundQuery): Round {
  const ownCalls: Round["ownCalls"] = [];
  const priorCalls: PriorCall[] = [];
  for (const runId of runIds) {
    const run = runtime.log.load(runId);
    const offered = run?.request.task.kind === "conversation" ? run.request.task.clientTools : undefined;
    if (!run || !offered) continue;
    const isOwn = ({ name }: { name: string }) => !isClientTool(offered, name);
    for (const call of finishedCallsOf(runtime, run).filter(isOwn))
      ownCalls.push({ runId, name: call.name, input: JSON.stringify(inputOf(call)), output: call.output });
    // What was done for another request cannot satisfy this one's `required_tools`.
    const counts = (call: PriorCall) => isOwn(call) && (offered.request === request || call.status !== "ok");
    priorCalls.push(...callsMade(run.steps).filter(counts));
  }
  const share = RESULT_CHARS / ownCalls.length;
  return {
    aliases: aliasesFor(runtime, tools),
    ownCalls: ownCalls.map((call) => ({
      ...call,
      input: truncateMiddle(call.input, share),
      output: truncateMiddle(call.output, share),
    })),
    priorCalls,
  };
}

/** A tool keeps its name unless that is, or could be, the name of one of the agent's. */
function aliasesFor(runtime: ToolDeps, names: string[]): Map<string, string> {
  const { spec } = runtime.files;
  const own = allTools(runtime);
  if (names.length > 0 && own.size + names.length > MAX_TOOLS)
    throw new HoldfastError(
      "invalid_request",
      `tools: a run has at most ${MAX_TOOLS} tools, and ${runtime.agent} has ${own.size} of its own. Offer fewer.`,
    );
  const required = answerChecksOf(runtime).flatMap((check) => check.requiredTools(spec));
  const isTaken = (name: string) =>
    own.has(name) || mayBeRemote(name, spec) || required.includes(name) || name === "atomic_capture";
  const aliasOf = (name: string) => `client_${name.slice(0, 50)}_${derivedId(name).slice(0, 6)}`;
  return new Map(names.map((name) => [name, isTaken(name) ? aliasOf(name) : name]));
}
