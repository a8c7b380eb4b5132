import { Cron, CronPattern } from "croner";
import * as z from "zod";
import { defineKey, destinationSecrets, hostsOf, interpolatedSecrets, type ValuesOf } from "../../config/key.ts";
import { refineWith } from "../../config/keys/fields.ts";
import { AnswerDestination, UrlWithSecrets } from "../../contract/destinations.ts";
import { messageOf } from "../../contract/errors.ts";
import { SessionName, TimeZone } from "../../contract/fields.ts";
import { DreamOptions } from "../../contract/learning.ts";
import { LIMITS } from "../../contract/limits.ts";
import { parseDateTime, parseDuration } from "./times.ts";

const MAX_SCHEDULES = 100;
export const YEAR_S = 366 * 86_400;

export const CRON_OPTIONS = { mode: "5-or-6-parts" } as const;

const ScheduleName = z
  .string()
  .regex(/^[a-zA-Z0-9][a-zA-Z0-9_-]{0,62}$/, "a schedule's name is 1 to 63 letters, digits, - and _");

const CRON = 'write minute, hour, day, month and weekday, such as "0 7 * * 1-5", with seconds first if you need them';
const EVERY = "write a whole number with s, m, h or d, such as 15m or 1h30m, from 1s to 366d";
const AT = "write a real date and a time, such as 2030-01-31 09:00 or 2030-01-31T09:00:00Z";

const Schedule = z
  .strictObject({
    cron: z.string().trim().max(500).superRefine(refineWith(cronProblem)).optional(),
    every: z
      .string(EVERY)
      .trim()
      .refine((text) => parseDuration(text) > 0 && parseDuration(text) <= YEAR_S * 1000, EVERY)
      .optional(),
    at: z.string(AT).trim().refine(parseDateTime, AT).optional(),
    timezone: TimeZone.default("UTC"),
    input: z.string().min(1).max(100_000).optional(),
    /** Each slot advances goal.md by one sub-goal. */
    goal: z.boolean().optional(),
    session: SessionName.refine((name) => !name.includes("{{"), "write a plain name, with no template").optional(),
    /** The slot starts a dream, and `input` says what to pay attention to. */
    dream: z.preprocess(
      (value) => (value === true ? {} : value || undefined),
      DreamOptions.omit({ instructions: true }).optional(),
    ),
    /** What happens to a slot that is due while the previous run has not ended. */
    overlap: z.enum(["skip", "queue"]).default("skip"),
    timeout_s: z.number().positive().max(LIMITS.runLifetimeS).optional(),
    deliver: AnswerDestination.optional(),
    heartbeat: UrlWithSecrets.optional(),
  })
  .refine(
    ({ cron, every, at }) => [cron, every, at].filter((value) => value !== undefined).length === 1,
    "say when it fires with exactly one of `cron`, `every` and `at`",
  )
  .refine(({ dream, session }) => !(dream && session), "a dream has no session; remove `session`")
  .refine(({ dream, goal }) => !(dream && goal), "a slot either dreams or advances the goal; write two schedules")
  .refine(({ goal, session }) => !(goal && session), "each sub-goal starts afresh, so remove `session`");
export type ScheduleSpec = z.infer<typeof Schedule>;

const Schedules = z
  .record(ScheduleName, Schedule)
  .refine((all) => Object.keys(all).length <= MAX_SCHEDULES, `an agent has at most ${MAX_SCHEDULES} schedules`)
  .default({});

/** Bounds on `set_timer`, so that an agent which keeps waking itself does so slowly. */
const Timers = z
  .strictObject({
    max_pending: z.int().min(1).max(1000).default(20),
    max_per_day: z.int().min(1).max(10_000).default(50),
    min_delay_s: z.number().min(1).max(YEAR_S).default(60),
    deliver: AnswerDestination.optional(),
  })
  .prefault({});

function cronProblem(pattern: string): string | undefined {
  if (!pattern.startsWith("@") && ![5, 6].includes(pattern.split(/\s+/).length)) return CRON;
  try {
    // Parsed on its own first, since `Cron` would take a date for a pattern too.
    new CronPattern(pattern, undefined, CRON_OPTIONS);
    const first = new Cron(pattern, { ...CRON_OPTIONS, utcOffset: 0 }).nextRun(new Date(0));
    return first ? undefined : "no date matches it, so it would never fire; check the day and the month";
  } catch (error) {
    const cause = messageOf(error).replace(/^CronPattern: |\.$/g, "");
    return `${cause}; ${CRON}`;
  }
}

export const keys = {
  schedules: defineKey({
    schema: Schedules,
    inherit: { byName: { keep: [] } },
    limit: false,
    secrets: ({ deliver, heartbeat = "" }) => [...destinationSecrets(deliver), ...interpolatedSecrets(heartbeat)],
    whenPinned: "pinned",
    grants: (schedules) => ({
      triggers: Object.keys(schedules).map((name) => `schedule ${name}`),
      hosts: Object.values(schedules).flatMap(({ deliver, heartbeat }) => hostsOf(deliver?.url, heartbeat)),
    }),
    exceeds: null,
  }),
  timers: defineKey({
    schema: Timers,
    inherit: "merge",
    limit: false,
    secrets: ({ deliver }) => destinationSecrets(deliver),
    whenPinned: "pinned",
    grants: ({ deliver }) => ({ hosts: hostsOf(deliver?.url) }),
    exceeds: null,
  }),
};

declare module "../../config/agent-spec.ts" {
  interface AgentYaml extends ValuesOf<typeof keys> {}
}
