import type { Feature } from "../core/index.ts";
import { alerts } from "../features/alerts/index.ts";
import { backup } from "../features/backup/index.ts";
import { deliveries } from "../features/deliveries/index.ts";
import { doctor } from "../features/doctor/index.ts";
import { documents } from "../features/documents/index.ts";
import { email } from "../features/email/index.ts";
import { evals } from "../features/evals/index.ts";
import { feed } from "../features/feed/index.ts";
import { folders } from "../features/folders/index.ts";
import { goals } from "../features/goals/index.ts";
import { learning } from "../features/learning/index.ts";
import { mcp } from "../features/mcp/index.ts";
import { memory } from "../features/memory/index.ts";
import { modelCheck } from "../features/model-check/index.ts";
import { protocols } from "../features/protocols/index.ts";
import { retention } from "../features/retention/index.ts";
import { review } from "../features/review/index.ts";
import { runners } from "../features/runners/index.ts";
import { sandbox } from "../features/sandbox/index.ts";
import { schedules } from "../features/schedules/index.ts";
import { teams } from "../features/teams/index.ts";
import { traces } from "../features/traces/index.ts";
import { web } from "../features/web/index.ts";
import { webhooks } from "../features/webhooks/index.ts";

/** Every feature. Where several have the same hook, they are called in this order. */
export const FEATURES: Feature[] = [
  retention,
  folders,
  review,
  evals,
  goals,
  teams,
  memory,
  documents,
  learning,
  deliveries,
  schedules,
  webhooks,
  email,
  alerts,
  web,
  sandbox,
  mcp,
  runners,
  traces,
  feed,
  doctor,
  modelCheck,
  backup,
  protocols,
];
