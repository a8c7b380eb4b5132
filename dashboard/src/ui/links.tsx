import type { ReactNode } from "react";
import { Link } from "wouter";
import { queryString } from "../api/url-state.ts";

export const runPath = (id: string) => `/runs/${encodeURIComponent(id)}`;
export const approvalPath = (id: string) => `/approvals/${encodeURIComponent(id)}`;
export const proposalPath = (id: string) => `/proposals/${encodeURIComponent(id)}`;
export const evalPath = (id: string) => `/evals/${encodeURIComponent(id)}`;
export const teamPath = (name: string) => `/teams/${encodeURIComponent(name)}`;
export const chainPath = (team: string, id: string) => `${teamPath(team)}?chain=${encodeURIComponent(id)}`;
export const agentPath = (name: string, tab = "") => `/agents/${encodeURIComponent(name)}${tab && `/${tab}`}`;
export const filePath = (agent: string, path: string) => agentPath(agent, "files") + queryString({ path });
export const consolePath = (agent: string, session?: string) => `/console${queryString({ agent, session })}`;
export const memoryPath = (agent: string, path?: string) => `/memory${queryString({ agent, path })}`;

export const AgentLink = ({ name }: { name: string }) => <Link href={agentPath(name)}>{name}</Link>;

export function RunLink({ id, children = "View run" }: { id: string | null; children?: ReactNode }) {
  return id && <Link href={runPath(id)}>{children}</Link>;
}
