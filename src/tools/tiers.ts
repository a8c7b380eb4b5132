import type { Tool } from "./tool.ts";

/** What the prompt says about choosing among tiers. Empty if the tools give no such choice. */
export function tierGuidance(_tools: Tool[]): string {
  return "";
}
