import { KIB, MIB } from "../../../contract/limits.ts";
import { BYTES_PER_TOKEN } from "../../../models/tokens.ts";
import { Semaphore } from "../../../storage/semaphore.ts";
import { sizeOf } from "../history/compaction/size.ts";
import { attachmentsOf, type Entry } from "../history/entries.ts";
import type { Runtime } from "../runtime.ts";
import { interruptionsOf } from "../steps/queries.ts";
import { type RunRecord, type RunState, setupOf } from "../steps/steps.ts";

// Several agents may share an isolate, its 128 MB and its crashes. So these limits are the isolate's, not an agent's.

/** Large runs have a share of their own, so that neither kind can hold up the other. */
const LARGE_RUN_BYTES = 2 * MIB;
const SMALL_RUNS_BYTES = 32 * MIB;
const LARGE_RUNS_BYTES = 40 * MIB;

/** A request is in memory as strings, as the bytes of its body, and as the copy that is being sent. */
const COPIES_OF_A_REQUEST = 3;
/** The assumed size of the prompt and the tool list until a run has started. */
const USUAL_PROMPT_CHARS = 16 * KIB;
/** The scheduler renews a lease every few seconds, so this only frees those of an object that was reset. */
const LEASE_MS = 30_000;

/** How long a run that a crash interrupted runs alone before the next one is resumed. */
const RESUME_TURN_MS = 2000;
/** The same for a run that one more crash would fail. With many runs waiting, they divide this between them. */
const LONGEST_RESUME_TURN_MS = 10_000;

const memory = { small: new Semaphore(SMALL_RUNS_BYTES), large: new Semaphore(LARGE_RUNS_BYTES) };
const resuming = new Semaphore(1);

/** What admitting a run depends on. It is kept while the run is refused, so that asking again reads nothing. */
const needs = new WeakMap<RunRecord, { bytes: number; interruptions: number }>();

/**
 * Whether the isolate has room to start the run now. Runs that a crash interrupted resume one at a time: if one of them
 * caused it, it then fails alone.
 */
export function admit(runtime: Pick<Runtime, "histories" | "log" | "now" | "texts">, record: RunRecord): boolean {
  const now = runtime.now();
  const need = needs.get(record) ?? needOf(runtime, runtime.log.open(record));
  needs.set(record, need);

  if (record.status === "running") {
    const longest = need.interruptions === 0 ? RESUME_TURN_MS : LONGEST_RESUME_TURN_MS;
    const turnMs = Math.min(longest, LONGEST_RESUME_TURN_MS / Math.max(1, resuming.waiting));
    if (!resuming.tryAcquire(record.id, { amount: 1, expiresAt: now + turnMs }, now)) return false;
  }
  const isAdmitted = leaseMemory(record.id, need.bytes, now);
  if (isAdmitted) needs.delete(record);
  else resuming.release(record.id);
  return isAdmitted;
}

/** Before each model call, since a run grows as it works. False if the isolate has no room for that call. */
export const admitCall = (runtime: Pick<Runtime, "histories" | "now" | "texts">, run: RunState): boolean =>
  leaseMemory(run.record.id, bytesOf(runtime, run), runtime.now());

export function renewMemoryLeases({ attempts, now }: Pick<Runtime, "attempts" | "now">): void {
  const expiresAt = now() + LEASE_MS;
  for (const id of attempts.keys()) {
    memory.small.renew(id, expiresAt);
    memory.large.renew(id, expiresAt);
  }
}

export function releaseMemoryLease(id: string): void {
  for (const semaphore of [memory.small, memory.large, resuming]) semaphore.release(id);
}

function leaseMemory(id: string, amount: number, now: number): boolean {
  const [share, other] = amount > LARGE_RUN_BYTES ? [memory.large, memory.small] : [memory.small, memory.large];
  other.release(id);
  return share.tryAcquire(id, { amount, expiresAt: now + LEASE_MS }, now);
}

function needOf(runtime: Pick<Runtime, "histories" | "texts">, run: RunState) {
  const interruptions = interruptionsOf(run.steps).length;
  try {
    return { bytes: bytesOf(runtime, run), interruptions };
  } catch {
    // Its driver hits the same error, and can fail the run with it.
    return { bytes: 2 * run.chars, interruptions };
  }
}

/** Estimates a run's memory at its next model call: its steps, at two bytes per character, and the request. */
function bytesOf({ histories, texts }: Pick<Runtime, "histories" | "texts">, run: RunState): number {
  const { task } = run.request;
  if (task.kind !== "conversation") return 2 * run.chars;
  const setup = setupOf(run.steps);
  const opening: Entry[] = setup ? [] : [{ role: "user", text: task.input, attachments: task.attachments }];
  const history = histories.of(run).concat(opening);
  const prompt = setup ? sum([...setup.prompt, setup.tools].map((id) => texts.get(id).length)) : USUAL_PROMPT_CHARS;
  const base64 = sum(attachmentsOf(history).map(({ size }) => Math.ceil((size * 4) / 3)));
  return 2 * run.chars + COPIES_OF_A_REQUEST * (prompt + sizeOf(history) * BYTES_PER_TOKEN + base64);
}

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);
