import * as z from "zod";
import { type Failure, messageOf } from "../contract/errors.ts";
import { ownValue } from "../contract/json.ts";
import { agentOf, type Feature, helperOf, type Platform } from "../core/index.ts";
import { ownerOf } from "../storage/ids.ts";
import { FEATURES } from "./features.ts";

const Address = z.object({ run: z.string(), slot: z.int() });
const Job = z.looseObject({ kind: z.string() });

const HANDLERS: NonNullable<Feature["jobs"]> = Object.assign(
  {
    helper(body: unknown, platform: Platform) {
      const job = { kind: "helper", ...Address.parse(body) } as const;
      return helperOf(platform, job).start(job);
    },
  },
  ...FEATURES.map(({ jobs }) => jobs),
);

const POISONED: Failure = {
  code: "too_many_attempts",
  message: "This helper's job could not be handed over, and ended in the dead-letter queue. Ask it again.",
};

/** Hands each job to its object. A job that cannot be is retried by the Queue, and at last fails its own slot. */
export async function consume(batch: MessageBatch, platform: Platform): Promise<void> {
  const handle = batch.queue.endsWith("-dead-jobs") ? giveUp : handOver;
  await Promise.all(
    batch.messages.map((message) =>
      handle(message.body, platform).catch((error: unknown) => {
        console.warn({ event: "job.retry", queue: batch.queue, error: messageOf(error) });
        message.retry();
      }),
    ),
  );
}

/** Each object answers before the slow work begins, so nothing holds up the next batch. */
async function handOver(body: unknown, platform: Platform): Promise<void> {
  const { kind } = Job.parse(body);
  const handle = ownValue(HANDLERS, kind);
  if (!handle) throw new Error(`This release does not know jobs of the kind ${kind}.`);
  await handle(body, platform);
}

/** Any other job needs nothing here, since its owner queues it again. */
async function giveUp(body: unknown, platform: Platform): Promise<void> {
  const { data } = Address.safeParse(body);
  if (data) await agentOf(platform, ownerOf(data.run)).failJob({ kind: "helper", ...data }, POISONED);
}
