import { BellRing, CalendarX, Gauge, type LucideIcon, MessageCircleQuestion, ShieldQuestion } from "lucide-react";
import type { ReactNode } from "react";
import type { Alert, AlertType } from "../../../../src/contract/alerts.ts";
import type { Approval } from "../../../../src/contract/approvals.ts";
import type { Budget } from "../../../../src/contract/money.ts";
import type { Schedule } from "../../../../src/contract/schedules.ts";
import type { Tone } from "../../ui/badge.tsx";
import { dollars, humanize } from "../../ui/format.ts";
import { agentPath, approvalPath, runPath } from "../../ui/links.tsx";
import { CAP_WARNING_RATIO, spentRatio } from "../../ui/money.tsx";
import { RelativeTime, TimeLeft } from "../../ui/time.tsx";
import { Acknowledge } from "../alert-actions.tsx";
import { approvalTitle, summarizeInput } from "../approvals/format.ts";

/** One line of "Needs you". */
export interface AttentionItem {
  key: string;
  icon: LucideIcon;
  tone: Tone;
  title: string;
  detail: string | null;
  href: string;
  aside?: ReactNode;
  action?: ReactNode;
}

export const approvalItem = (approval: Approval): AttentionItem => ({
  key: approval.id,
  icon: approval.kind === "question" ? MessageCircleQuestion : ShieldQuestion,
  tone: "warn",
  title: approvalTitle(approval),
  detail: summarizeInput(approval.input),
  href: approvalPath(approval.id),
  aside: <TimeLeft until={approval.expires_at} />,
});

export const scheduleItem = ({ agent, name, health, problem, last_ended_at }: Schedule): AttentionItem => ({
  key: `schedule ${agent} ${name}`,
  icon: CalendarX,
  tone: "bad",
  title: `${agent}'s schedule ${name} ${health === "missed" ? "was missed" : "is failing"}`,
  detail: problem,
  href: agentPath(agent, "schedules"),
  aside: last_ended_at && <RelativeTime at={last_ended_at} />,
});

/** Approvals, schedules and caps are listed from their current state, so their alerts would be duplicates. */
const SHOWN_DIRECTLY: AlertType[] = ["approval.requested", "schedule.missed", "budget.warning"];

export function alertItems(alert: Alert, unhealthy: Schedule[]): AttentionItem[] {
  const { id, type, agent, run_id, message, count, last_at, data } = alert;
  const isOfSchedule = unhealthy.some((schedule) => schedule.agent === agent && schedule.name === data.schedule);
  if (SHOWN_DIRECTLY.includes(type) || (type === "run.failed" && isOfSchedule)) return [];
  return [
    {
      key: id,
      icon: BellRing,
      tone: type === "run.escalated" ? "warn" : "bad",
      title: `${humanize(type)}${agent ? `: ${agent}` : ""}${count > 1 ? `, ${count} times` : ""}`,
      detail: message,
      href: run_id ? runPath(run_id) : "/alerts",
      aside: <RelativeTime at={last_at} />,
      action: <Acknowledge alert={alert} />,
    },
  ];
}

export function budgetItems(budget: Budget & { agent?: string }): AttentionItem[] {
  return (["daily", "monthly"] as const).flatMap((period) => {
    const account = budget[period];
    const share = spentRatio(account);
    if (share < CAP_WARNING_RATIO) return [];
    return {
      key: `budget ${budget.agent ?? ""} ${period}`,
      icon: Gauge,
      tone: share >= 1 ? "bad" : "warn",
      title: `${budget.agent ?? "The fleet"} has spent ${Math.floor(share * 100)}% of its ${period} cap`,
      detail: `${dollars(account.spent_usd)} of ${dollars(account.cap_usd ?? 0)}`,
      href: budget.agent ? agentPath(budget.agent) : "/costs",
      aside: (
        <>
          resets <RelativeTime at={account.resets_at} />
        </>
      ),
    };
  });
}
