import type { AgentSummary } from "../../../../src/contract/agents.ts";
import type { Budget } from "../../../../src/contract/money.ts";
import type { Schedule } from "../../../../src/contract/schedules.ts";
import { Badge, Status } from "../../ui/badge.tsx";
import { shareSpent } from "../../ui/money.tsx";

interface Props {
  agent: AgentSummary;
  budget: Budget | undefined;
  schedules: Schedule[] | undefined;
}

/** The worst that is true of an agent now. */
export function Health({ agent, budget, schedules }: Props) {
  if (agent.paused) return <Status value="paused" />;
  if (!budget || !schedules) return null;
  const ailing = schedules.find(({ health }) => health === "failing" || health === "missed");
  if (ailing) return <Badge tone="bad">Schedule {ailing.health}</Badge>;
  if (shareSpent(budget.daily) >= 1 || shareSpent(budget.monthly) >= 1) return <Badge tone="bad">At its cap</Badge>;
  return <Status value="active" />;
}
