import { agentMethods } from "../../core/index.ts";
import { planEval } from "./plan.ts";

export const evalMethods = agentMethods("evals", { plan: planEval });
