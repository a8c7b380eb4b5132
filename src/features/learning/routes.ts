import { ownerOfId, type RouteHandlers, type RunRequest, respondWithRun, type WorkflowTask } from "../../core/index.ts";
import { ownerOf } from "../../storage/ids.ts";
import { learningMethods } from "./distillation.ts";
import { distillTask, dreamTask } from "./tasks.ts";

const requestOf = (task: WorkflowTask, timeoutS: number | undefined): RunRequest => ({
  task,
  trigger: task.name === "dream" ? "dream" : "distill",
  session: null,
  ancestors: [],
  timeoutS,
});

export const routes: RouteHandlers = {
  "POST /v1/agents/{agent}/dreams": (call) => {
    const { timeout_s, wait_s, ...options } = call.body;
    return respondWithRun(call, requestOf(dreamTask(options), timeout_s), { waitS: wait_s });
  },

  "POST /v1/agents/{agent}/documents/{name}/distill": async (call) => {
    const { timeout_s, wait_s, into, ...options } = call.body;
    const params = { ...options, from: "document" as const, id: call.params.name };
    await learningMethods(call.platform, call.params.agent).checkDistillation(params);
    return respondWithRun(call, requestOf(distillTask(into, params), timeout_s), { waitS: wait_s });
  },

  "POST /v1/runs/{id}/distill": async (call) => {
    const { timeout_s, wait_s, ...options } = call.body;
    const params = { ...options, from: "run" as const, id: call.params.id };
    await learningMethods(call.platform, ownerOfId(call.caller, params.id)).checkDistillation(params);
    const request = requestOf(distillTask("skill", params), timeout_s);
    return respondWithRun({ ...call, params: { agent: ownerOf(params.id) } }, request, { waitS: wait_s });
  },
};
