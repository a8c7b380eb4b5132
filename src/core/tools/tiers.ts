import { Tier } from "../../contract/runners.ts";
import type { Tool } from "./tool.ts";

const LABELS: Record<Tier, string> = { api: "API", command_line: "Command line", browser: "Browser", screen: "Screen" };

const ADVICE =
  "Your tools are in tiers. Use the earliest tier that can do the job, as each later one is slower and less dependable. " +
  "Never use another tool to get round a call that was denied.";

/** What the prompt says about choosing among tiers. Empty if the tools give no such choice. */
export function tierGuidance(tools: Pick<Tool, "name" | "tier">[]): string {
  const byTier = Map.groupBy(tools, ({ tier = "api" }) => tier);
  if (byTier.size < 2) return "";
  const lines = Tier.options
    .filter((tier) => byTier.has(tier))
    .map((tier, index) => {
      const names = tier === "api" ? ["every tool not named below"] : byTier.get(tier)?.map(({ name }) => name);
      return `${index + 1}. ${LABELS[tier]}: ${names?.join(", ")}`;
    });
  return [ADVICE, ...lines].join("\n");
}
