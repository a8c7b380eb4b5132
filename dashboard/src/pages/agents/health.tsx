import type { AgentSummary } from "../../../../src/contract/agents.ts";
import type { Budget } from "../../../../src/contract/money.ts";
import type { Schedule } from "../../../../src/contract/schedules.ts";
import { Badge, Status } from "../../ui/badge.tsx";
import { spentRatio } from "../../ui/money.tsx";

interface Props {
  agent: AgentSummary;
  budget: Budget | undefined;
  schedules: Schedule[] | undefined;
}

/** Shows an agent's most serious current problem. */
export function Health({ agent, budget, schedules }: Props) {
  if (agent.paused) return <Status value="paused" />;
  if (!budget || !schedules) return null;
  const unhealthy = schedules.find(({ health }) => health === "failing" || health === "missed");
  if (unhealthy) return <Badge tone="bad">Schedule {unhealthy.health}</Badge>;
  if (spentRatio(budget.daily) >= 1 || spentRatio(budget.monthly) >= 1) return <Badge tone="bad">At its cap</Badge>;
  return <Status value="active" />;
}
