import * as z from "zod";
import { type Failure, messageOf } from "../contract/errors.ts";
import { ownValue } from "../contract/json.ts";
import { agentOf, type Feature, helperOf, type Platform } from "../core/index.ts";
import { ownerOf } from "../storage/ids.ts";
import { FEATURES } from "./features.ts";

const HelperJob = z.object({ run: z.string(), slot: z.int() });
const Job = z.looseObject({ kind: z.string() });

const HANDLERS: NonNullable<Feature["jobs"]> = Object.assign(
  {
    helper(body: unknown, platform: Platform) {
      const job = { kind: "helper", ...HelperJob.parse(body) } as const;
      return helperOf(platform, job).start(job);
    },
  },
  ...FEATURES.map(({ jobs }) => jobs),
);

const DEAD_LETTER_FAILURE: Failure = {
  code: "too_many_attempts",
  message: "This helper's job could not be dispatched, and ended in the dead-letter queue. Send the prompt again.",
};

/** Dispatches each job to its object. The Queue retries a job that fails, and finally fails that item of its batch. */
export async function consume(batch: MessageBatch, platform: Platform): Promise<void> {
  const handle = batch.queue.endsWith("-dead-jobs") ? failDeadJob : dispatch;
  await Promise.all(
    batch.messages.map((message) =>
      handle(message.body, platform).catch((error: unknown) => {
        console.warn({ event: "job.retry", queue: batch.queue, error: messageOf(error) });
        message.retry();
      }),
    ),
  );
}

/** Each object returns before its slow work begins, so nothing delays the next batch. */
async function dispatch(body: unknown, platform: Platform): Promise<void> {
  const { kind } = Job.parse(body);
  const handle = ownValue(HANDLERS, kind);
  if (!handle) throw new Error(`This release does not know jobs of the kind ${kind}.`);
  await handle(body, platform);
}

/** Only helper jobs need this. The owner of any other job queues it again. */
async function failDeadJob(body: unknown, platform: Platform): Promise<void> {
  const { data } = HelperJob.safeParse(body);
  if (data) await agentOf(platform, ownerOf(data.run)).failJob({ kind: "helper", ...data }, DEAD_LETTER_FAILURE);
}
