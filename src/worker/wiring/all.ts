import { tellHooksOfOtherEnds } from "../../core/runs/tool-calls/end-hooks.ts";
import { wireAlerts } from "../../features/alerts/index.ts";
import { createIntake } from "../../features/deliveries/intake.ts";
import { wireDoctor } from "../../features/doctor/index.ts";
import { wireEmail } from "../../features/email/index.ts";
import { wireEvals } from "../../features/evals/index.ts";
import { wireFeed } from "../../features/feed/index.ts";
import { wireUploads } from "../../features/folders/index.ts";
import { wireGoals } from "../../features/goals/index.ts";
import { wireLearning } from "../../features/learning/index.ts";
import { wireMcp } from "../../features/mcp/index.ts";
import { wireMemory } from "../../features/memory/index.ts";
import { wireRetention } from "../../features/retention/index.ts";
import { wireReview } from "../../features/review/index.ts";
import { wireRunners } from "../../features/runners/index.ts";
import { wireSchedules } from "../../features/schedules/index.ts";
import { wireTeams } from "../../features/teams/index.ts";
import { wireTraces } from "../../features/traces/index.ts";
import { wireWebhooks } from "../../features/webhooks/index.ts";
import type { Kit } from "./kit.ts";
import { wireProposals } from "./proposals.ts";
import { wireSessions } from "./sessions.ts";

export type Features = ReturnType<typeof wireFeatures>;

/** Joins each feature to an agent's runs, and gives those that the Worker can call. */
export function wireFeatures(kit: Kit) {
  const sessions = wireSessions(kit);
  const schedules = wireSchedules(kit);
  const intake = createIntake(kit.runtime);
  const webhooks = wireWebhooks(intake);
  const uploads = wireUploads(kit);
  const email = wireEmail(kit, intake);
  const memory = wireMemory(kit);
  const alerts = wireAlerts(kit);
  const learning = wireLearning(kit);
  const proposals = wireProposals(kit);
  const evals = wireEvals(kit);
  const review = wireReview(kit);
  const goals = wireGoals(kit);
  const teams = wireTeams(kit);
  const retention = wireRetention(kit);
  kit.runtime.hooks.push(
    retention.extension,
    uploads.extension,
    review.extension,
    evals.extension,
    goals.extension,
    teams.extension,
    ...[sessions, memory, proposals, learning, schedules, webhooks, email, alerts].map(({ extension }) => extension),
    ...[wireMcp, wireRunners, wireTraces, wireFeed].map((wire) => wire(kit)),
    { tools: ({ code_tools }) => kit.runtime.code.tools.filter(({ name }) => code_tools.includes(name)) },
    tellHooksOfOtherEnds(kit.runtime, kit.outbox),
  );
  return {
    memory: memory.rpc,
    proposals: proposals.rpc,
    review: review.rpc,
    learning: learning.rpc,
    sessions: sessions.rpc,
    goals: goals.rpc,
    schedules: schedules.rpc,
    webhooks: webhooks.rpc,
    uploads: uploads.rpc,
    email: email.rpc,
    alerts: alerts.rpc,
    teams: teams.rpc,
    evals: evals.rpc,
    pruner: retention.pruner,
    doctor: wireDoctor(kit, schedules.rpc),
  };
}
