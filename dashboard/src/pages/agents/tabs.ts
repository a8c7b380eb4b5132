import { type ComponentType, lazy } from "react";
import type { TabProps } from "./tab-props.ts";

function tab(path: string, title: string, load: () => Promise<{ default: ComponentType<TabProps> }>) {
  return { path, title, Component: lazy(load) };
}

/** Each is at /app/agents/NAME/PATH. */
export const AGENT_TABS = [
  tab("", "Overview", () => import("./overview.tsx")),
  tab("files", "Files", () => import("./files.tsx")),
  tab("sessions", "Sessions", () => import("./sessions.tsx")),
  tab("schedules", "Schedules", () => import("./schedules.tsx")),
  tab("webhooks", "Webhooks", () => import("./webhooks.tsx")),
  tab("tools", "Tools", () => import("./tools.tsx")),
  tab("evals", "Evals", () => import("../evals/agent-evals.tsx")),
  tab("doctor", "Doctor", () => import("../doctor/agent-doctor.tsx")),
];
