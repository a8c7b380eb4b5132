import * as z from "zod";
import { type Failure, messageOf } from "../contract/errors.ts";
import { ownerOf } from "../storage/ids.ts";
import { agentOf, type Env, helperOf, notifierOf, teamOf } from "./env.ts";

const Address = z.object({ run: z.string(), slot: z.int() });
const Job = z.discriminatedUnion("kind", [
  Address.extend({ kind: z.literal("helper") }),
  z.object({ kind: z.literal("delivery"), lane: z.string() }),
  z.object({ kind: z.literal("channel"), team: z.string(), member: z.string() }),
]);

const POISONED: Failure = {
  code: "too_many_attempts",
  message: "This helper's job could not be handed over, and ended in the dead-letter queue. Ask it again.",
};

/** Hands each job to its object. A job that cannot be is retried by the Queue, and at last fails its own slot. */
export async function consume(batch: MessageBatch, env: Env): Promise<void> {
  const handle = batch.queue.endsWith("-dead-jobs") ? giveUp : handOver;
  await Promise.all(
    batch.messages.map((message) =>
      handle(message.body, env).catch((error: unknown) => {
        console.warn({ event: "job.retry", queue: batch.queue, error: messageOf(error) });
        message.retry();
      }),
    ),
  );
}

/** Each object answers before the slow work begins, so nothing holds up the next batch. */
async function handOver(body: unknown, env: Env): Promise<void> {
  const job = Job.parse(body);
  if (job.kind === "channel") return teamOf(env, job.team).deliver(job.member);
  await (job.kind === "helper" ? helperOf(env, job).start(job) : notifierOf(env).deliver(job.lane));
}

/** A delivery needs nothing here: `Notifier` or its `Team` queues it again. */
async function giveUp(body: unknown, env: Env): Promise<void> {
  const { data } = Address.safeParse(body);
  if (data) await agentOf(env, ownerOf(data.run)).failJob({ kind: "helper", ...data }, POISONED);
}
