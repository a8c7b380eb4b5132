import { isDeepStrictEqual } from "node:util";
import pMap from "p-map";
import { type PermissionMode, stricterMode } from "../../../config/keys/core-keys.ts";
import { HoldfastError } from "../../../contract/errors.ts";
import type { Settings } from "../../../contract/settings.ts";
import { lazily } from "../../../storage/database.ts";
import { displayInput } from "../../tools/input.ts";
import { callTool, type Guards } from "../../tools/pipeline.ts";
import type { ChildResult, ChildWork, Tool, ToolContext, Wait } from "../../tools/tool.ts";
import { askPerson, grantedReasons, voidApprovals } from "../approvals/decide.ts";
import { approvalFor, approvalKey } from "../approvals/state.ts";
import { resultsOf } from "../batches/items.ts";
import { followChild, planChildWork, scopeOf } from "../children.ts";
import { awaitsAfterToolHooks, hookKey } from "../loop/hook-state.ts";
import { isSuperseded, SUPERSEDED } from "../loop/pending-messages.ts";
import { specOf, toolFilesOf } from "../pins.ts";
import { mayReadRun } from "../privacy.ts";
import type { Conversation } from "../request.ts";
import type { Runtime } from "../runtime.ts";
import type { Attempt } from "../scheduling/attempt.ts";
import { toolsFor } from "../setup.ts";
import { checkOutputReadable } from "../steps/outputs.ts";
import { inputOf, lastReadOf, payersOf, priorCallsOf, type ToolCallState, toolCallAt } from "../steps/queries.ts";
import { appendInAttempt, appendStep, inAttempt } from "../steps/record.ts";
import type { LoggedStep, RunState, Steps } from "../steps/steps.ts";
import { localTime } from "../today.ts";
import { dryRunOf } from "./dry-run.ts";
import { runHooksAndAsk, runHooksOnce } from "./hook-calls.ts";

const READ_CONCURRENCY = 10;

/** `max_calls` counts the calls that have ended, so calls that it limits must not overlap. */
const runsAlone = (tool?: Tool) => tool?.risk !== "read_only" || tool.maxCalls !== undefined;

/** Runs the next of a turn's unanswered calls: read-only ones concurrently, any other alone. */
export async function runTools(
  runtime: Runtime,
  attempt: Attempt,
  task: Conversation,
  calls: ToolCallState[],
): Promise<Wait | undefined> {
  const { run } = attempt;
  const { settings } = await runtime.fleet.current();
  const spec = specOf(runtime, run.request);
  const real = toolsFor(runtime, task, spec);
  const stubs = run.request.trial;
  const dryRun = stubs && dryRunOf(run, stubs, real);
  const tools = dryRun?.tools ?? real;
  const firstAlone = calls.findIndex(({ name }) => runsAlone(tools.get(name)));
  const next = firstAlone === -1 ? calls : calls.slice(0, Math.max(1, firstAlone));

  const use = (call: ToolCallState) => {
    const { ref } = call;
    const context = contextOf(runtime, attempt, { task, ref, settings });
    return callTool(call, {
      tools,
      context: dryRun ? { ...context, askPerson: dryRun.askPerson } : context,
      guards: guardsOf(runtime, attempt, { ref, settings }),
      onStart(given) {
        const input = isDeepStrictEqual(given, displayInput(call.arguments)) ? undefined : given;
        appendInAttempt(runtime, attempt, { kind: "tool.started", ref, input });
      },
      onEnd: (result) =>
        inAttempt(runtime, attempt, () => {
          voidApprovals(runtime, run, (key) => key === approvalKey("tool", ref));
          appendStep(runtime, run, { kind: "tool.ended", ref, ...result });
        }),
    });
  };
  const waits = (await pMap(next, use, { concurrency: READ_CONCURRENCY })).filter((wait) => wait !== undefined);
  return waits.sort((a, b) => (a.until ?? Number.MAX_VALUE) - (b.until ?? Number.MAX_VALUE))[0];
}

/** A sub-agent has no session of its own, and is held to the mode of its parent's. */
function rulesFor(runtime: Pick<Runtime, "agent" | "files" | "format" | "sessions">, run: RunState) {
  const { sessions, agent } = runtime;
  const spec = specOf(runtime, run.request);
  const modes = payersOf(run, agent).map((payer) =>
    payer.agent === agent ? sessions.settingsOf(payer.session).permission_mode : undefined,
  );
  return { ...spec, permission_mode: modes.reduce<PermissionMode>(stricterMode, spec.permission_mode) };
}

function guardsOf(runtime: Runtime, attempt: Attempt, { ref, settings }: { ref: string; settings: Settings }): Guards {
  const { run } = attempt;
  return {
    policy: (tool, definition) => ({
      agent: rulesFor(runtime, run),
      fleet: runtime.fleet.settings ?? settings,
      granted: lazily(() => grantedReasons(runtime.db, run, tool, definition())),
    }),
    consultHooks: (occasion, event) => runHooksOnce(runtime, attempt, hookKey(event.hook, occasion), event),
    async afterTool() {
      const call = toolCallAt(run.steps, ref);
      if (!call?.result || !awaitsAfterToolHooks({ steps: run.steps, spec: specOf(runtime, run.request) }, call))
        return undefined;
      const { status, output } = call.result;
      const event = { hook: "after_tool", tool: call.name, input: inputOf(call), status, output } as const;
      // A refusal withholds the output, and the run continues.
      return runHooksAndAsk(runtime, attempt, { key: hookKey("after_tool", ref), event });
    },
    wasAsked: () => approvalFor(run.steps, approvalKey("tool", ref)) !== undefined,
  };
}

function contextOf(
  runtime: Runtime,
  attempt: Attempt,
  { task, ref, settings }: { task: Conversation; ref: string; settings: Settings },
): ToolContext {
  const { agent, blobs, fetch, secrets, now } = runtime;
  const { record, request, steps } = attempt.run;
  // The value that a call sends is the one hidden in its output, even if the secret is replaced meanwhile.
  const secretsRead = new Map<string, string | undefined>();
  return {
    agent,
    runId: record.id,
    ref,
    key: `${record.id}.${ref}`,
    signal: attempt.signal,
    now,
    askedAt: steps.findLast(restartsWait)?.at ?? now(),
    today: () => localTime(now(), settings.timezone).day,
    spec: specOf(runtime, request),
    scope: scopeOf(request),
    writeCaptures: task.write_captures ?? true,
    stagedNotes: runtime.featureHooks.map((hook) => hook.stagedNotes?.(attempt.run, attempt.signal)).find(Boolean),
    priorCalls: priorCallsOf(attempt.run),
    readAt: (path) => lastReadOf(steps, path),
    restrictions: () => [specOf(runtime, request), settings].flatMap(({ deny, ask }) => [...deny, ...ask]),
    files: toolFilesOf(runtime, request),
    mayReadOutput(runId, source) {
      if (!mayReadRun(runtime.log, request, runId)) return false;
      const sourceSteps = runtime.log.load(runId)?.steps ?? [];
      checkOutputReadable(specOf(runtime, request), { steps: sourceSteps, ref: source }, { steps, ref });
      return true;
    },
    blobs,
    fetch,
    async readSecret(name) {
      if (!secretsRead.has(name)) secretsRead.set(name, await secrets.read(name));
      return secretsRead.get(name);
    },
    askPerson(question) {
      const key = approvalKey(question.kind, ref);
      if (isSuperseded(steps, ref, key)) throw new HoldfastError(SUPERSEDED.code, SUPERSEDED.message);
      return askPerson(runtime, attempt, key, question);
    },
    child: (work) => childOf(runtime, attempt, ref, work),
  };
}

/** Any step but those of waiting itself, and the end of a pause. */
function restartsWait({ kind }: LoggedStep, index: number, steps: Steps): boolean {
  if (kind !== "run.waiting" && kind !== "run.resumed") return true;
  const before = steps[index - 1];
  return before?.kind === "run.waiting" && before.reason === "paused";
}

function childOf(runtime: Runtime, attempt: Attempt, ref: string, work: ChildWork): ChildResult | null {
  const report = followChild(runtime, attempt, ref, () => planChildWork(runtime, attempt.run, ref, work));
  if (!report) return null;

  // A batch's answers may be too many for one message. It ran in this agent, so they are read from its log.
  const batch = work.kind === "helpers" ? runtime.log.load(report.id) : undefined;
  if (!batch) return report;
  const answers = resultsOf(batch).map(({ cost_usd: _, error, ...result }) =>
    error ? { ...result, error: `${error.code}: ${error.message}` } : result,
  );
  return { ...report, output: JSON.stringify(answers, null, 1) };
}
