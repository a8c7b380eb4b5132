import { Hono } from "hono";
import { HoldfastError } from "../contract/errors.ts";
import { agentYamlSchema } from "../spec/json-schema.ts";
import { accessRoutes } from "./access.ts";
import { agentRoutes } from "./agents.ts";
import { alertRoutes } from "./alerts.ts";
import { approvalRoutes } from "./approvals.ts";
import { requireAdminToken } from "./auth.ts";
import { backupRoutes } from "./backup.ts";
import { dashboardRoutes } from "./dashboard.ts";
import { doctorRoutes } from "./doctor.ts";
import { errorReply } from "./errors.ts";
import { evalRoutes } from "./evals.ts";
import { feedRoutes } from "./feed.ts";
import { fileRoutes } from "./files.ts";
import { folderRoutes } from "./folders.ts";
import { goalRoutes } from "./goals.ts";
import { learningRoutes } from "./learning.ts";
import { memoryRoutes } from "./memory.ts";
import { modelCheckRoutes } from "./model-check.ts";
import { moneyRoutes } from "./money.ts";
import { openApiDocument } from "./openapi.ts";
import { proposalRoutes } from "./proposals.ts";
import { mcpRoutes } from "./protocols/mcp.ts";
import { openAiRoutes } from "./protocols/openai.ts";
import { uiChatRoutes } from "./protocols/ui-chat.ts";
import { vaultRoutes } from "./protocols/vault.ts";
import { remoteRoutes } from "./remote.ts";
import { restoreRoutes } from "./restore.ts";
import { type App, route } from "./route.ts";
import { runnerRoutes } from "./runners.ts";
import { runRoutes } from "./runs.ts";
import { scheduleRoutes } from "./schedules.ts";
import { sessionRoutes } from "./sessions.ts";
import { settingsRoutes } from "./settings.ts";
import { teamRoutes } from "./teams.ts";
import { webhookRoutes } from "./webhooks.ts";

const RESOURCES = [
  agentRoutes,
  fileRoutes,
  folderRoutes,
  memoryRoutes,
  runRoutes,
  sessionRoutes,
  goalRoutes,
  approvalRoutes,
  proposalRoutes,
  learningRoutes,
  scheduleRoutes,
  webhookRoutes,
  teamRoutes,
  runnerRoutes,
  remoteRoutes,
  feedRoutes,
  moneyRoutes,
  alertRoutes,
  evalRoutes,
  doctorRoutes,
  settingsRoutes,
  modelCheckRoutes,
  accessRoutes,
  backupRoutes,
  restoreRoutes,
  openAiRoutes,
  mcpRoutes,
  uiChatRoutes,
  vaultRoutes,
];

/** `basePath` is empty, or a prefix such as /agents that every route is under. */
export function createApp(basePath: string): App {
  const root: App = new Hono();
  dashboardRoutes(root, basePath);
  const app = root.basePath(basePath);
  route(app, "GET /healthz", () => ({ ok: true as const }));
  app.use(({ env }, next) => {
    requireAdminToken(env);
    return next();
  });
  route(app, "GET /openapi.json", () => Response.json({ ...openApiDocument(), servers: [{ url: basePath || "/" }] }));
  route(app, "GET /agent.schema.json", () => Response.json(agentYamlSchema()));
  for (const addRoutes of RESOURCES) addRoutes(app);

  app.notFound(({ req }) =>
    errorReply(
      new HoldfastError(
        "not_found",
        `There is no route ${req.method} ${req.path}. ${basePath}/openapi.json lists them.`,
      ),
    ),
  );
  app.onError(errorReply);
  return app;
}
