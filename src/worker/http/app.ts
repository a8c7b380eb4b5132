import { Hono } from "hono";
import { agentYamlSchema } from "../../config/json-schema.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { requireAdminToken } from "../../core/auth/callers.ts";
import { errorReply } from "../../core/http/errors.ts";
import { alertRoutes } from "../../features/alerts/routes.ts";
import { restoreRoutes } from "../../features/backup/restore-routes.ts";
import { backupRoutes } from "../../features/backup/routes.ts";
import { doctorRoutes } from "../../features/doctor/routes.ts";
import { evalRoutes } from "../../features/evals/routes.ts";
import { feedRoutes } from "../../features/feed/routes.ts";
import { folderRoutes } from "../../features/folders/routes.ts";
import { goalRoutes } from "../../features/goals/routes.ts";
import { learningRoutes } from "../../features/learning/routes.ts";
import { memoryRoutes } from "../../features/memory/routes.ts";
import { modelCheckRoutes } from "../../features/model-check/routes.ts";
import { mcpRoutes } from "../../features/protocols/mcp.ts";
import { openAiRoutes } from "../../features/protocols/openai.ts";
import { uiChatRoutes } from "../../features/protocols/ui-chat.ts";
import { vaultRoutes } from "../../features/protocols/vault.ts";
import { runnerRoutes } from "../../features/runners/routes.ts";
import { scheduleRoutes } from "../../features/schedules/routes.ts";
import { teamRoutes } from "../../features/teams/routes.ts";
import { webhookRoutes } from "../../features/webhooks/routes.ts";
import { accessRoutes } from "../routes/access.ts";
import { agentRoutes } from "../routes/agents.ts";
import { approvalRoutes } from "../routes/approvals.ts";
import { fileRoutes } from "../routes/files.ts";
import { moneyRoutes } from "../routes/money.ts";
import { proposalRoutes } from "../routes/proposals.ts";
import { remoteRoutes } from "../routes/remote.ts";
import { runRoutes } from "../routes/runs.ts";
import { sessionRoutes } from "../routes/sessions.ts";
import { settingsRoutes } from "../routes/settings.ts";
import { dashboardRoutes } from "./dashboard.ts";
import { openApiDocument } from "./openapi.ts";
import { type App, route } from "./route.ts";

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
