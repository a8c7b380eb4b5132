import {
  Activity,
  Bell,
  BookOpen,
  Bot,
  Braces,
  Brain,
  CircleDollarSign,
  Drama,
  FileText,
  GitPullRequest,
  House,
  ListTree,
  type LucideIcon,
  MessageSquare,
  Network,
  Settings,
  ShieldCheck,
  Stethoscope,
} from "lucide-react";
import { type ComponentType, lazy } from "react";
import type { Permission } from "../api/session.ts";
import Home from "./home/home.tsx";

export interface PageEntry {
  /** Under /app. The page reads its parameters with `useParams`. */
  path: string;
  component: ComponentType;
  /** Its link in the sidebar and the palette. */
  nav?: { title: string; icon: LucideIcon };
  /** Default: `read`. */
  need?: Permission;
}

type Load = () => Promise<{ default: ComponentType }>;

const APPROVAL_SCOPES = ["read", "approve"] as const;

function page(path: string, load: Load, title: string, icon: LucideIcon, need?: Permission): PageEntry {
  return { path, component: lazy(load), nav: { title, icon }, need };
}

/** A page that is not in the sidebar. */
const detail = (path: string, load: Load, need?: Permission): PageEntry => ({ path, component: lazy(load), need });

/** In the sidebar's order. */
export const PAGES: PageEntry[] = [
  { path: "/", component: Home, nav: { title: "Home", icon: House } },
  page("/approvals", () => import("./approvals/approvals.tsx"), "Approvals", ShieldCheck, APPROVAL_SCOPES),
  detail("/approvals/:id", () => import("./approvals/approval.tsx"), APPROVAL_SCOPES),
  page("/alerts", () => import("./alerts.tsx"), "Alerts", Bell),
  page("/agents", () => import("./agents/agents.tsx"), "Agents", Bot),
  detail("/agents/:agent/:tab?", () => import("./agents/agent.tsx")),
  page("/teams", () => import("./teams/teams.tsx"), "Teams", Network, "fleet"),
  detail("/teams/:team", () => import("./teams/team.tsx"), "fleet"),
  page("/console", () => import("./console/console.tsx"), "Console", MessageSquare),
  detail("/console/goals", () => import("./console/goals.tsx")),
  page("/remote", () => import("./remote.tsx"), "Remote", Drama),
  page("/runs", () => import("./runs/runs.tsx"), "Runs", ListTree),
  detail("/runs/:id", () => import("./runs/run.tsx")),
  detail("/evals/:id", () => import("./evals/eval.tsx")),
  page("/costs", () => import("./costs/costs.tsx"), "Costs", CircleDollarSign),
  page("/memory", () => import("./memory/memory.tsx"), "Memory", Brain),
  page("/proposals", () => import("./proposals/proposals.tsx"), "Proposals", GitPullRequest),
  detail("/proposals/:id", () => import("./proposals/proposal.tsx")),
  page("/skills", () => import("./skills.tsx"), "Skills", BookOpen),
  page("/documents", () => import("./documents.tsx"), "Documents", FileText),
  page("/activity", () => import("./activity.tsx"), "Activity", Activity),
  page("/doctor", () => import("./doctor/doctor.tsx"), "Doctor", Stethoscope, "fleet"),
  page("/settings/:tab?", () => import("./settings/settings.tsx"), "Settings", Settings, "fleet"),
  page("/api", () => import("./reference/reference.tsx"), "API", Braces),
];
