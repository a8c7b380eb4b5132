import { HoldfastError } from "../../../contract/errors.ts";
import type { HoldItem } from "../../budget/holds.ts";
import { budgetFailure } from "../../budget/notices.ts";
import type { WithFeatureHooks } from "../../hooks.ts";
import type { Wait } from "../../tools/tool.ts";
import { type ChildPlan, planChildWork, spawnChild } from "../children.ts";
import { firstMessageOf } from "../history/from-steps.ts";
import { resolveModel, withServerInfo } from "../model-call/connection.ts";
import { turnRequest } from "../model-call/from-history.ts";
import { THINKING_TOKENS } from "../model-call/output-limit.ts";
import { type CallDraft, prepareCall, quoteOf } from "../model-call/quote.ts";
import { raiseExceeded, waitForHolds } from "../model-call/turn.ts";
import type { Delegations, HelperBatch, RunRequest } from "../request.ts";
import type { Runtime } from "../runtime.ts";
import type { Attempt } from "../scheduling/attempt.ts";
import { createSetup } from "../setup.ts";
import { nextCallId } from "../steps/queries.ts";
import { appendStep, inAttempt } from "../steps/record.ts";
import type { RunState } from "../steps/steps.ts";
import { holdItemOf, type Spender } from "../wallet.ts";
import { helperDraft, helperModel } from "./dispatch.ts";
import { itemsOfBatch } from "./items.ts";

/** Below every serial of an attempt, so the call itself can take over a hold that was reserved for it. */
const RESERVED = 0;

/** The thinking allowances that a batch of helpers tries in turn, until it fits its caps. */
const THINKING_CHOICES = [THINKING_TOKENS, THINKING_TOKENS / 4, 0];

/** Takes a hold for the first call of every item, or for none. Each hold has the id that its call will have. */
export async function reserveBatch(
  runtime: Runtime,
  attempt: Attempt,
  task: HelperBatch | Delegations,
  [thinkingTokens, ...lower] = task.kind === "helpers" && task.addsThinking ? THINKING_CHOICES : [],
): Promise<Wait | undefined> {
  const { run } = attempt;
  const { revision } = await runtime.fleet.current();
  const children = task.kind === "delegations" ? planDelegations(runtime, run, task) : [];
  const [first, ...rest] = await (task.kind === "helpers"
    ? quoteHelpers(runtime, run, task, thinkingTokens)
    : Promise.all(children.map(({ agent, id, request }) => runtime.peers.quote(agent, id, request))));
  if (!first) throw new HoldfastError("invalid_request", "A batch needs at least one item.");

  attempt.signal.throwIfAborted();
  const answer = await runtime.fleet.hold({ run: run.record.id, asks: [first, ...rest] }, revision);
  switch (answer.kind) {
    case "granted":
      inAttempt(runtime, attempt, () => {
        appendStep(runtime, run, { kind: "batch.reserved", thinkingTokens });
        for (const child of children) spawnChild(runtime, run, child);
      });
      return undefined;
    case "stale":
      return undefined;
    case "wait":
      return waitForHolds(runtime.now());
    case "closed":
      throw new Error("The batch's holds were closed before it began.");
    case "refused": {
      if (task.kind === "helpers" && lower.length > 0 && first.maxOutputTokens > task.max_output_tokens)
        return reserveBatch(runtime, attempt, task, lower);
      raiseExceeded(runtime, attempt, answer.shortfall);
      const batch = { of: task.kind === "helpers" ? "prompts" : "delegations", size: rest.length + 1 };
      const { code, message, details } = budgetFailure(answer.shortfall, batch);
      throw new HoldfastError(code, message, details);
    }
  }
}

function planDelegations(runtime: Runtime, run: RunState, { delegations }: Delegations): ChildPlan[] {
  return delegations.map((work, position) =>
    planChildWork(runtime, run, String(position), { kind: "delegate", ...work }),
  );
}

async function quoteHelpers(
  runtime: Runtime,
  run: RunState,
  task: HelperBatch,
  thinkingTokens?: number,
): Promise<HoldItem[]> {
  const target = await withServerInfo(runtime, await resolveModel(runtime, helperModel(run)));
  const limit = { maxOutputTokens: task.max_output_tokens, thinkingTokens };
  const spender = { id: run.record.id, request: run.request };
  return itemsOfBatch(task, run.steps).map((item) =>
    reservationOf(runtime, spender, helperDraft(run, task, item, target, limit)),
  );
}

/** What the first call of a run would hold, for a parent that has not started it yet. */
export async function quoteFirstCall(runtime: Runtime, id: string, request: RunRequest): Promise<HoldItem> {
  const { task } = request;
  if (task.kind !== "conversation") throw new HoldfastError("invalid_request", "Only a conversation can be delegated.");
  const { setup } = await createSetup(runtime, task, request);
  const { model, maxOutputTokens } = setup;
  const history = [firstMessageOf(setup, task)];
  // Thinking tokens are not reserved. The call requests them later, and gets fewer if a cap is nearly reached.
  const draft: CallDraft = {
    callId: nextCallId(id, []),
    target: await resolveModel(runtime, model),
    maxOutputTokens,
    request: (protocol) => turnRequest(runtime.texts, { setup, history, model }, protocol),
  };
  return reservationOf(runtime, { id, request }, draft);
}

function reservationOf(
  runtime: WithFeatureHooks & Pick<Runtime, "files">,
  spender: Spender,
  draft: CallDraft,
): HoldItem {
  const { spec } = runtime.files;
  return holdItemOf(runtime, spender, quoteOf(prepareCall(draft, spec), spec.fallback_model), RESERVED);
}
