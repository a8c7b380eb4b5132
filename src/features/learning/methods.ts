import { agentMethods } from "../../core/index.ts";
import { planDistillation } from "./material.ts";
import type { Distillation } from "./tasks.ts";

export const learningMethods = agentMethods("learning", {
  /** So that a mistake is a refusal, and not a failed run with its alert. */
  checkDistillation: async (host, params: Distillation) => void (await planDistillation(host, params)),
});
