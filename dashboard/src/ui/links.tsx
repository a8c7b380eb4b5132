import type { ReactNode } from "react";
import { Link } from "wouter";

export const runPath = (id: string) => `/runs/${encodeURIComponent(id)}`;
export const approvalPath = (id: string) => `/approvals/${encodeURIComponent(id)}`;
export const proposalPath = (id: string) => `/proposals/${encodeURIComponent(id)}`;
export const teamPath = (name: string) => `/teams/${encodeURIComponent(name)}`;
export const chainPath = (team: string, id: string) => `${teamPath(team)}?chain=${encodeURIComponent(id)}`;
export const agentPath = (name: string, tab = "") => `/agents/${encodeURIComponent(name)}${tab && `/${tab}`}`;

export const AgentLink = ({ name }: { name: string }) => <Link href={agentPath(name)}>{name}</Link>;

export function RunLink({ id, children = "View run" }: { id: string | null; children?: ReactNode }) {
  return id && <Link href={runPath(id)}>{children}</Link>;
}
