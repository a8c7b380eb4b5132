import { and, asc, eq, isNotNull, lte, sql } from "drizzle-orm";
import type { NewAlert } from "../../contract/alerts.ts";
import { isHoldfastError, messageOf } from "../../contract/errors.ts";
import { ownValue } from "../../contract/json.ts";
import { MINUTE_MS, TEAM_LIMITS } from "../../contract/limits.ts";
import type { RunRequest } from "../../core/index.ts";
import { ownedId, randomId } from "../../storage/ids.ts";
import { retryDelay } from "../../storage/retry.ts";
import { membershipOf, type TeamDeps, topologyOf } from "./deps.ts";
import { countWithin, type MessageRow } from "./log.ts";
import { memberMethods } from "./member/runs.ts";
import { deliveries, lanes, messages } from "./object-schema.ts";
import { inputOf } from "./prompt.ts";
import { agentOfMember, type Member, sessionOf } from "./topology.ts";

// A lane is a member's queue of messages. A Queue job only names a member. Which messages make which run is decided
// here, and stored before the agent is called, so jobs may be lost, repeated or reordered.

/** A job needs time to arrive, so its retries begin this many steps into the retry policy, at four seconds. */
const FIRST_RETRY_STEP = 3;
const MAX_DELAY_MS = 5 * MINUTE_MS;
const JOBS_PER_BATCH = 100;

/** Enqueues a job for each lane that is due, and returns when the next one is due. */
export function queueDue({ db, team, now, platform }: TeamDeps): number {
  const due = db.select().from(lanes).where(lte(lanes.dueAt, now())).all();
  for (const { member, tries } of due) {
    const dueAt = now() + retryDelay(FIRST_RETRY_STEP + tries, MAX_DELAY_MS);
    db.update(lanes)
      .set({ dueAt, tries: tries + 1 })
      .where(eq(lanes.member, member))
      .run();
  }
  const jobs = due.map(({ member }) => ({ body: { kind: "channel", team, member } }));
  for (let start = 0; start < jobs.length; start += JOBS_PER_BATCH) {
    platform.queue
      .sendBatch(jobs.slice(start, start + JOBS_PER_BATCH))
      .catch((error: unknown) => console.warn({ event: "channel.retry", team, error: messageOf(error) }));
  }
  const next = db.select().from(lanes).where(isNotNull(lanes.dueAt)).orderBy(lanes.dueAt).limit(1).get();
  return next?.dueAt ?? Infinity;
}

/** Dispatches a member's next run to its agent, unless it already has one. */
export async function deliver(deps: TeamDeps, name: string): Promise<void> {
  const { db, team } = deps;
  const { topology, version } = deps.state.get();
  const member = topology && ownValue(topology.members, name);
  const lane = db.select().from(lanes).where(eq(lanes.member, name)).get();
  if (!member || !lane || lane.dueAt === null) return;
  if (member.stopped) return void db.update(lanes).set({ dueAt: null }).where(eq(lanes.member, name)).run();

  const id = lane.run ?? db.transaction(() => claim(deps, name, member));
  const [first, ...rest] = id ? claimedMessages(deps, name, id) : [];
  if (!id || !first) return;
  const agent = agentOfMember(name, member);
  const request = requestFor(deps, { name, member, id }, [first, ...rest]);
  const updateLane = (changes: Partial<typeof lane>) => db.update(lanes).set(changes).where(eq(lanes.run, id)).run();
  try {
    await memberMethods(deps.platform, agent).takeTurn({
      id,
      order: request,
      membership: membershipOf(team, version, topology, agent),
    });
    updateLane({ dueAt: null, problem: null });
  } catch (error) {
    if (!isHoldfastError(error)) throw error;
    db.transaction(() => {
      updateLane({ problem: error.message });
      if (lane.problem === null) deps.raise(stuckAlert({ team, name, agent, id }, error.message));
    });
  }
}

const stuckAlert = (
  { team, name, agent, id }: Record<"team" | "name" | "agent" | "id", string>,
  why: string,
): NewAlert => ({
  id: `delivery.failed/${id}`,
  type: "delivery.failed",
  agent,
  run_id: null,
  message: `${name} cannot take its messages in team ${team}. They wait, and are tried again. ${why}`,
  data: { origin: `team ${team}`, destination: name },
});

/** Assigns the next waiting messages to a new run. Deletes the lane if there are none. */
function claim({ db }: TeamDeps, name: string, member: Member): string | undefined {
  const waiting = db
    .select({ seq: messages.seq, chars: sql<number>`length(${messages.content})` })
    .from(deliveries)
    .innerJoin(messages, eq(messages.seq, deliveries.message))
    .where(eq(deliveries.member, name))
    .orderBy(asc(deliveries.message))
    .limit(member.batch ? TEAM_LIMITS.batchMessages : 1)
    .all();
  const last = waiting[countWithin(waiting, TEAM_LIMITS.batchChars) - 1];
  if (!last) return void db.delete(lanes).where(eq(lanes.member, name)).run();

  const run = ownedId(agentOfMember(name, member), randomId());
  db.update(deliveries)
    .set({ run })
    .where(and(eq(deliveries.member, name), lte(deliveries.message, last.seq)))
    .run();
  db.update(lanes).set({ run }).where(eq(lanes.member, name)).run();
  return run;
}

const claimedMessages = ({ db }: TeamDeps, name: string, run: string): MessageRow[] =>
  db
    .select({ message: messages })
    .from(deliveries)
    .innerJoin(messages, eq(messages.seq, deliveries.message))
    .where(and(eq(deliveries.member, name), eq(deliveries.run, run)))
    .orderBy(asc(deliveries.message))
    .all()
    .map(({ message }) => message);

/** The run belongs to the chain of its oldest message, at the highest hop that any of them has in that chain. */
function requestFor(
  deps: TeamDeps,
  { name, member, id }: { name: string; member: Member; id: string },
  taken: [MessageRow, ...MessageRow[]],
): RunRequest {
  const { team } = deps;
  const [{ chain, channel }] = taken;
  const hop = Math.max(...taken.map((message) => (message.chain.id === chain.id ? message.chain.hop : 0)));
  const maker = member.worker && { run: `${id}/maker`, agent: member.worker.maker, session: sessionOf(team, name) };
  return {
    task: { kind: "conversation", input: inputOf(topologyOf(deps), taken) },
    trigger: "channel",
    origin: channel,
    session: sessionOf(team, name, member),
    ancestors: [],
    chain: { ...chain, hop, maker },
    seat: { team, member: name, channel },
  };
}

/**
 * Frees a member for its next run. If the ended run's chain stopped it before any model call, its messages from other
 * chains become pending again. Call it in a transaction.
 */
export function freeLane(deps: TeamDeps, name: string, run: string, refusedChain: string | undefined): void {
  const { db } = deps;
  const ofMember = and(eq(deliveries.member, name), eq(deliveries.run, run));
  db.delete(deliveries)
    .where(and(ofMember, refusedChain ? eq(deliveries.chain, refusedChain) : undefined))
    .run();
  if (refusedChain) db.update(deliveries).set({ run: null }).where(ofMember).run();

  const lane = and(eq(lanes.member, name), eq(lanes.run, run));
  if (db.select().from(deliveries).where(eq(deliveries.member, name)).limit(1).get())
    db.update(lanes).set({ run: null, dueAt: 0, tries: 0, problem: null }).where(lane).run();
  else db.delete(lanes).where(lane).run();
  deps.scheduleWork();
}
