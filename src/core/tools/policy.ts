import type { AgentSpec } from "../../config/agent-spec.ts";
import { describeRule } from "../../config/describe-rule.ts";
import type { PermissionMode } from "../../config/keys/core-keys.ts";
import type { Risk } from "../../contract/agents.ts";
import type { Rule } from "../../contract/rules.ts";
import type { JsonObject } from "../../models/types.ts";
import { ruleMatches } from "./rules.ts";
import type { PriorCall, Tool } from "./tool.ts";

export interface Policy {
  agent: Pick<AgentSpec, "permission_mode" | "allow" | "ask" | "deny">;
  fleet: Pick<AgentSpec, "ask" | "deny">;
  /** The approval reasons that `always` has waived for this tool. */
  granted(): string[];
}

export type PolicyDecision =
  | { kind: "run" }
  | { kind: "deny"; why: string }
  /** `approvalReason` is what `always` would waive. Without one, it asks every time. */
  | { kind: "ask"; why: string; approvalReason?: string };

export interface PolicyCall {
  tool: Pick<Tool, "name" | "risk" | "maxCalls" | "inputSchema">;
  input: JsonObject;
  priorCalls: PriorCall[];
}

const ALLOWED_RISKS: Record<PermissionMode, Risk[]> = {
  safe: ["read_only"],
  edit: ["read_only", "reversible_write"],
  yolo: ["read_only", "reversible_write", "external_side_effect"],
};

/** Whether a call may run. Deny beats ask beats allow beats the mode. */
export function checkPolicy(
  { tool, input, priorCalls }: PolicyCall,
  { agent, fleet, granted }: Policy,
): PolicyDecision {
  const earlier = priorCalls.filter(({ name }) => name === tool.name);
  const count = (wanted: PriorCall["status"]) =>
    earlier.reduce((sum, { status, times = 1 }) => sum + (status === wanted ? times : 0), 0);
  const matches = (rule: Rule, inDoubt: boolean) =>
    ruleMatches(rule, tool.name, input, { inDoubt, schema: tool.inputSchema });
  const restricting = (rules: Rule[]) => rules.filter((rule) => matches(rule, true));

  const [denial] = restricting([...fleet.deny, ...agent.deny]);
  if (denial) return { kind: "deny", why: `the rule ${describeRule(denial)} denies it` };
  if (count("ok") + count("unknown") >= (tool.maxCalls ?? Infinity)) {
    return { kind: "deny", why: `max_calls allows only ${tool.maxCalls} per run` };
  }

  if (count("unknown") > 0) return { kind: "ask", why: "an earlier call of it in this run has an unknown outcome" };
  if (tool.risk === "high_risk") return { kind: "ask", why: "it is high_risk, which asks every time" };
  const [fleetRule] = restricting(fleet.ask);
  if (fleetRule) return { kind: "ask", why: `the fleet's rule ${describeRule(fleetRule)} asks about it` };

  // `always` applies only to the reason given: approving small refunds does not waive the rule about large ones.
  const asking = restricting(agent.ask).map(describeRule);
  const rule = asking.find((described) => !granted().includes(described));
  if (rule) return { kind: "ask", why: `the rule ${rule} asks about it`, approvalReason: rule };

  const isAllowed = agent.allow.some((rule) => matches(rule, false));
  if (isAllowed || ALLOWED_RISKS[agent.permission_mode].includes(tool.risk) || granted().length > 0)
    return { kind: "run" };
  return {
    kind: "ask",
    why: `it is ${tool.risk}, which ${agent.permission_mode} mode asks about`,
    approvalReason: "mode",
  };
}
