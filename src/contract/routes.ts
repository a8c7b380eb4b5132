import * as z from "zod";
import { accessEndpoints } from "./access.ts";
import { agentEndpoints } from "./agents.ts";
import { alertEndpoints } from "./alerts.ts";
import { approvalEndpoints } from "./approvals.ts";
import { backupEndpoints } from "./backup.ts";
import { doctorEndpoints } from "./doctor.ts";
import { documentEndpoints } from "./documents.ts";
import type { Endpoints } from "./endpoint.ts";
import { evalEndpoints } from "./evals.ts";
import { feedEndpoints } from "./feed.ts";
import { folderEndpoints } from "./folders.ts";
import { goalEndpoints } from "./goals.ts";
import { learningEndpoints } from "./learning.ts";
import { memoryEndpoints } from "./memory.ts";
import { modelCheckEndpoints } from "./model-check.ts";
import { moneyEndpoints } from "./money.ts";
import { proposalEndpoints } from "./proposals.ts";
import { protocolEndpoints } from "./protocols.ts";
import { remoteEndpoints } from "./remote.ts";
import { runnerEndpoints } from "./runners.ts";
import { runEndpoints } from "./runs.ts";
import { scheduleEndpoints } from "./schedules.ts";
import { sessionEndpoints } from "./sessions.ts";
import { settingsEndpoints } from "./settings.ts";
import { teamEndpoints } from "./teams.ts";
import { webhookEndpoints } from "./webhooks.ts";

/** The whole API. */
export const endpoints = {
  "GET /healthz": { summary: "Check that the Worker is up", scopes: "open", reply: z.object({ ok: z.literal(true) }) },
  "GET /openapi.json": { summary: "Read the OpenAPI document", scopes: "open", produces: ["application/json"] },
  "GET /agent.schema.json": {
    summary: "Read the JSON Schema of agent.yaml",
    scopes: "open",
    produces: ["application/json"],
  },
  ...agentEndpoints,
  ...folderEndpoints,
  ...memoryEndpoints,
  ...runEndpoints,
  ...sessionEndpoints,
  ...goalEndpoints,
  ...approvalEndpoints,
  ...learningEndpoints,
  ...documentEndpoints,
  ...proposalEndpoints,
  ...scheduleEndpoints,
  ...webhookEndpoints,
  ...teamEndpoints,
  ...runnerEndpoints,
  ...remoteEndpoints,
  ...feedEndpoints,
  ...moneyEndpoints,
  ...alertEndpoints,
  ...evalEndpoints,
  ...doctorEndpoints,
  ...settingsEndpoints,
  ...modelCheckEndpoints,
  ...accessEndpoints,
  ...backupEndpoints,
  ...protocolEndpoints,
} as const satisfies Endpoints;

export type Routes = typeof endpoints;
export type Route = keyof Routes;
