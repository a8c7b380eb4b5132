import { tellHooksOfOtherEnds } from "../../runs/end-hooks.ts";
import { createIntake } from "../../triggers/deliveries/intake.ts";
import { wireAlerts } from "./alerts.ts";
import { wireDoctor } from "./doctor.ts";
import { wireEmail } from "./email.ts";
import { wireEvals } from "./evals.ts";
import { wireFeed } from "./feed.ts";
import { wireGoals } from "./goals.ts";
import type { Kit } from "./kit.ts";
import { wireLearning } from "./learning.ts";
import { wireMcp } from "./mcp.ts";
import { wireMemory } from "./memory.ts";
import { wireProposals } from "./proposals.ts";
import { wireRetention } from "./retention.ts";
import { wireReview } from "./review.ts";
import { wireRunners } from "./runners.ts";
import { wireSchedules } from "./schedules.ts";
import { wireSessions } from "./sessions.ts";
import { wireTeams } from "./teams.ts";
import { wireTraces } from "./traces.ts";
import { wireUploads } from "./uploads.ts";
import { wireWebhooks } from "./webhooks.ts";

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
  kit.runtime.extensions.push(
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
