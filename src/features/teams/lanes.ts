import { and, asc, eq, lte, min, sql } from "drizzle-orm";
import type { NewAlert } from "../../contract/alerts.ts";
import { isHoldfastError, messageOf } from "../../contract/errors.ts";
import { ownValue } from "../../contract/json.ts";
import { MINUTE_MS, TEAM_LIMITS } from "../../contract/limits.ts";
import type { RunRequest } from "../../core/index.ts";
import { ownedId, randomId } from "../../storage/ids.ts";
import { retryDelay } from "../../storage/retry.ts";
import { membershipOf, type TeamDeps, topologyOf } from "./deps.ts";
import { countWithin, type Logged } from "./log.ts";
import type { ChannelJob } from "./messages.ts";
import { deliveries, lanes, messages } from "./object-schema.ts";
import { inputOf } from "./prompt.ts";
import { agentOfMember, type Member, sessionOf } from "./topology.ts";

// A job on the Queue only says "look at this member". Which messages make which run is decided here, and stored before
// the agent hears of it, so jobs may be lost, repeated or reordered.

/** A job needs time to arrive, so its retries begin this many steps into the retry policy, at four seconds. */
const FIRST_RETRY_STEP = 3;
const MAX_DELAY_MS = 5 * MINUTE_MS;
const JOBS_A_SEND = 100;

/** Puts a job on the Queue for each lane that is due, and gives the time when the next will be. */
export function queueDue({ db, team, now, enqueue }: TeamDeps): number {
  const due = db.select().from(lanes).where(lte(lanes.dueAt, now())).all();
  for (const { member, tries } of due) {
    const dueAt = now() + retryDelay(FIRST_RETRY_STEP + tries, MAX_DELAY_MS);
    db.update(lanes)
      .set({ dueAt, tries: tries + 1 })
      .where(eq(lanes.member, member))
      .run();
  }
  const jobs = due.map(({ member }): ChannelJob => ({ kind: "channel", team, member }));
  for (let start = 0; start < jobs.length; start += JOBS_A_SEND) {
    enqueue(jobs.slice(start, start + JOBS_A_SEND)).catch((error: unknown) =>
      console.warn({ event: "channel.retry", team, error: messageOf(error) }),
    );
  }
  return (
    db
      .select({ at: min(lanes.dueAt) })
      .from(lanes)
      .get()?.at ?? Infinity
  );
}

/** Hands a member's agent its next run, unless it has one. */
export async function deliver(deps: TeamDeps, name: string): Promise<void> {
  const { db, team } = deps;
  const { topology, version } = deps.state();
  const member = topology && ownValue(topology.members, name);
  const lane = db.select().from(lanes).where(eq(lanes.member, name)).get();
  if (!member || !lane || lane.dueAt === null) return;
  if (member.stopped) return void db.update(lanes).set({ dueAt: null }).where(eq(lanes.member, name)).run();

  const id = lane.run ?? db.transaction(() => claim(deps, name, member));
  const [first, ...rest] = id ? takenBy(deps, name, id) : [];
  if (!id || !first) return;
  const agent = agentOfMember(name, member);
  const request = orderOf(deps, { name, member, id }, [first, ...rest]);
  const note = (changes: Partial<typeof lane>) => db.update(lanes).set(changes).where(eq(lanes.run, id)).run();
  try {
    await deps.handOver(agent, { id, order: request, membership: membershipOf(team, version, topology, agent) });
    note({ dueAt: null, problem: null });
  } catch (error) {
    if (!isHoldfastError(error)) throw error;
    db.transaction(() => {
      note({ problem: error.message });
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

/** Gives the next waiting messages to a new run. With none, the lane closes. */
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

const takenBy = ({ db }: TeamDeps, name: string, run: string): Logged[] =>
  db
    .select({ message: messages })
    .from(deliveries)
    .innerJoin(messages, eq(messages.seq, deliveries.message))
    .where(and(eq(deliveries.member, name), eq(deliveries.run, run)))
    .orderBy(asc(deliveries.message))
    .all()
    .map(({ message }) => message);

/** The run belongs to the chain of its oldest message, at the highest hop that any of them has in that chain. */
function orderOf(
  deps: TeamDeps,
  { name, member, id }: { name: string; member: Member; id: string },
  taken: [Logged, ...Logged[]],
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
 * After a run's end, its member is free for the next. If the run's own chain kept it from the model, the messages of
 * other chains that it had are owed again. Call it in a transaction.
 */
export function freeLane(deps: TeamDeps, name: string, run: string, refusedChain: string | undefined): void {
  const { db } = deps;
  const its = and(eq(deliveries.member, name), eq(deliveries.run, run));
  db.delete(deliveries)
    .where(and(its, refusedChain ? eq(deliveries.chain, refusedChain) : undefined))
    .run();
  if (refusedChain) db.update(deliveries).set({ run: null }).where(its).run();

  const lane = and(eq(lanes.member, name), eq(lanes.run, run));
  if (db.select().from(deliveries).where(eq(deliveries.member, name)).limit(1).get())
    db.update(lanes).set({ run: null, dueAt: 0, tries: 0, problem: null }).where(lane).run();
  else db.delete(lanes).where(lane).run();
  deps.poke();
}
