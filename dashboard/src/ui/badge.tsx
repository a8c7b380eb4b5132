import type { ReactNode } from "react";
import type { Risk } from "../../../src/contract/agents.ts";
import { humanize } from "./format.ts";

export type Tone = "neutral" | "accent" | "good" | "busy" | "warn" | "bad";

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ReactNode }) {
  return <span className={`badge ${tone}`}>{children}</span>;
}

const STATES: [Tone, string[]][] = [
  ["good", ["succeeded", "pass", "ok", "approved", "applied", "accepted", "delivered", "live", "active"]],
  ["busy", ["running", "connecting"]],
  [
    "warn",
    ["waiting", "warn", "pending", "escalated", "skipped", "missed", "paused", "retrying", "expired", "warning"],
  ],
  ["bad", ["failed", "fail", "timed_out", "error", "denied", "blocked", "failing", "refused", "offline"]],
];

export const toneOf = (status: string) => STATES.find(([, states]) => states.includes(status))?.[0] ?? "neutral";

/** A badge for any status, health or outcome from the API. */
export function Status({ value }: { value: string }) {
  return <span className={`badge status ${toneOf(value)}`}>{value === "ok" ? "OK" : humanize(value)}</span>;
}

const RISKS: Record<Risk, Tone> = {
  read_only: "neutral",
  reversible_write: "busy",
  external_side_effect: "warn",
  high_risk: "bad",
};

export const RiskBadge = ({ risk }: { risk: Risk }) => <Badge tone={RISKS[risk]}>{humanize(risk)}</Badge>;
