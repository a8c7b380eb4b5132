import { actorOf } from "../../core/auth/callers.ts";
import { start } from "../../core/http/start-run.ts";
import type { RunRequest, WorkflowTask } from "../../core/runs/steps/steps.ts";
import { ownerOf } from "../../storage/ids.ts";
import { agentOf } from "../../worker/env.ts";
import { type App, ownerOfId, route } from "../../worker/http/route.ts";
import { ingest } from "../documents/ingest.ts";
import { distillTask, dreamTask } from "../learning/tasks.ts";

const orderOf = (task: WorkflowTask, timeoutS: number | undefined): RunRequest => ({
  task,
  trigger: task.name === "dream" ? "dream" : "distill",
  session: null,
  ancestors: [],
  timeoutS,
});

export function learningRoutes(app: App): void {
  route(app, "POST /v1/agents/{agent}/dreams", (call) => {
    const { timeout_s, wait_s, ...options } = call.body;
    return start(call, orderOf(dreamTask(options), timeout_s), { waitS: wait_s });
  });

  route(app, "POST /v1/agents/{agent}/documents/{name}/distill", async (call) => {
    const { timeout_s, wait_s, into, ...options } = call.body;
    const params = { ...options, from: "document" as const, id: call.params.name };
    await agentOf(call.env, call.params.agent).learning.checkDistillation(params);
    return start(call, orderOf(distillTask(into, params), timeout_s), { waitS: wait_s });
  });

  route(app, "POST /v1/runs/{id}/distill", async (call) => {
    const { timeout_s, wait_s, ...options } = call.body;
    const params = { ...options, from: "run" as const, id: call.params.id };
    await ownerOfId(call, params.id)().learning.checkDistillation(params);
    return start({ ...call, params: { agent: ownerOf(params.id) } }, orderOf(distillTask("skill", params), timeout_s), {
      waitS: wait_s,
    });
  });

  route(app, "GET /v1/agents/{agent}/skills", ({ env, params, query }) =>
    agentOf(env, params.agent).learning.listSkills(query),
  );

  route(app, "POST /v1/agents/{agent}/documents", async ({ env, params: { agent }, body, caller, context }) => {
    const hosts = await agentOf(env, agent).learning.webHosts();
    const ingested = await ingest(body, {
      hosts,
      fetch: (input, init) => fetch(input, init),
      signal: context.req.raw.signal,
    });
    return agentOf(env, agent).learning.storeDocument(ingested, { author: actorOf(caller), replace: body.replace });
  });

  route(app, "GET /v1/agents/{agent}/documents", ({ env, params, query }) =>
    agentOf(env, params.agent).learning.listDocuments(query),
  );

  route(app, "DELETE /v1/agents/{agent}/documents/{name}", async ({ env, params, caller }) => {
    await agentOf(env, params.agent).learning.deleteDocument(params.name, actorOf(caller));
    return { deleted: true as const };
  });
}
