import { childrenStartedBy } from "./children.ts";
import { CANCELLED, endRun } from "./finish.ts";
import type { Runtime } from "./runtime.ts";
import { type RunState, setupOf, stepsOf } from "./steps/steps.ts";
import { deletedViewOf } from "./steps/view.ts";

/** Small enough for a message about erased runs to fit in an outbox row. */
const IDS_PER_MESSAGE = 1000;
/** Of the runs that have just ended, this many may still have a reader. */
const RECENT_RUNS = 256;
/** Long enough for a reader that is between two pages of events to ask for the next. */
export const READERS_GRACE_MS = 60_000;

/** Cancels and erases these runs and their descendants, here and in the ledger. Call it in a transaction. */
export function eraseRuns(runtime: Runtime, roots: readonly string[]): void {
  const { log, texts, ledger, blobs, featureHooks } = runtime;
  const ids = [...roots];
  const textIds = new Set<string>();

  // The list grows as children are found.
  for (const id of ids) {
    const run = log.load(id);
    if (!run) continue;
    endRun(runtime, run, CANCELLED);
    for (const { id: child, agent } of childrenStartedBy(run)) {
      if (agent === runtime.agent && log.load(child)?.record.session === null) ids.push(child);
      else runtime.agents.send({ kind: "erase", run: child }, agent);
    }
    // In a session, its follow-ups are among the roots already.
    if (run.record.session === null) ids.push(...featureHooks.flatMap((hook) => hook.followUpsOf?.(run) ?? []));
    const instructions = instructionsOf(run);
    if (instructions) textIds.add(instructions);
    if (stepsOf(run.steps, "tool.ended").some(({ output }) => output.includes(`tool-output/${id}/`)))
      runtime.discards.add({ prefix: blobs.keyOf(`outputs/${id}/`) });
    keepEndForReaders(runtime, run);
    log.remove(run.record);
  }

  texts.remove(log.unusedPrompts([...textIds]));
  for (let start = 0; start < ids.length; start += IDS_PER_MESSAGE) {
    const chunk = ids.slice(start, start + IDS_PER_MESSAGE);
    ledger.add({ eraseRuns: { ids: chunk } });
    for (const hook of featureHooks) hook.eraseRuns?.(chunk);
  }
}

/** For an agent's deletion: cancels every run, and erases their children in other agents. Call it in a transaction. */
export function cancelAllRuns(runtime: Runtime): void {
  const { log, agents, agent, now } = runtime;
  const recent = log.endedSince(now() - READERS_GRACE_MS, RECENT_RUNS).map((record) => log.read(record));
  const cancelled = Array.from(log.unfinished.values(), (record) => log.open(record));
  for (const run of cancelled) endRun(runtime, run, CANCELLED);
  for (const run of [...recent, ...cancelled]) keepEndForReaders(runtime, run);
  for (const child of log.childrenOutside(agent)) agents.send({ kind: "erase", run: child.id }, child.agent);
}

function keepEndForReaders({ db, deletedRuns, agent }: Pick<Runtime, "agent" | "db" | "deletedRuns">, run: RunState) {
  db.afterCommit(() => deletedRuns.set(run.record.id, { lastSeq: run.nextSeq - 1, view: deletedViewOf(run, agent) }));
}

/** The id of the prompt's last block, if the run's caller wrote some of it. */
function instructionsOf({ request: { task }, steps }: RunState): string | undefined {
  const hasOwn = task.kind === "conversation" && (task.instructions ?? task.output_schema) !== undefined;
  return hasOwn ? setupOf(steps)?.prompt.at(-1) : undefined;
}

/** Erases the child of an erased run, unless it belongs to a session of its own. */
export function eraseChild(runtime: Runtime, id: string): void {
  const run = runtime.log.load(id);
  if (run?.record.session !== null) return;
  runtime.db.transaction(() => {
    eraseRuns(runtime, [id]);
    for (const hook of runtime.featureHooks) hook.eraseDelegate?.(run);
  });
}
