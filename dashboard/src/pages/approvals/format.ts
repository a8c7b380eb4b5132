import type { Approval } from "../../../../src/contract/approvals.ts";

export function approvalTitle({ agent, kind, tool }: Approval): string {
  if (kind === "question") return `${agent} has a question`;
  if (kind === "plan") return "A goal's plan waits for approval";
  return kind === "hook" ? `${agent} waits at its hook ${tool}` : `${agent} wants to run ${tool}`;
}

/** An input's fields, or null if it has none. */
export function fieldsOf(input: unknown): [string, unknown][] | null {
  const fields = typeof input === "object" && input !== null && !Array.isArray(input) ? Object.entries(input) : [];
  return fields.length > 0 ? fields : null;
}

/** An input in one line, for lists. */
export function summarizeInput(input: unknown): string {
  const fields = fieldsOf(input) ?? [];
  const parts = fields.map(([name, value]) => {
    const text = typeof value === "string" ? value : JSON.stringify(value);
    return fields.length === 1 ? text : `${name}: ${text}`;
  });
  return parts.join(" · ").slice(0, 300);
}
