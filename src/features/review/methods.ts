import type { Resolution } from "../../contract/runs.ts";
import { agentMethods } from "../../core/index.ts";
import { resolveRun } from "./resolve.ts";

export const reviewMethods = agentMethods("review", {
  resolve(host, id: string, resolution: Resolution, actor: string, key: string | undefined) {
    const next = resolveRun(host, id, resolution, actor, key);
    return host.runs.wait(next, { waitS: resolution.wait_s, notForPeople: true });
  },
});
