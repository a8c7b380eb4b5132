import { readdirSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { checkYaml, readYaml } from "../../config/checked-yaml.ts";
import { sourceName } from "../../config/paths.ts";
import { createReport, quote, type Report } from "../../config/report.ts";
import { normalizeText } from "../../config/text/lines.ts";
import { outlineOf } from "../../config/text/markdown.ts";
import { Cap, ModelName } from "../../contract/fields.ts";
import { ToolGlob } from "../../contract/rules.ts";
import { Settings } from "../../contract/settings.ts";
import type { Client } from "../../sdk/client/index.ts";
import { CommandError } from "../command-error.ts";
import { readTextIfPresent } from "../files.ts";
import { dollars } from "../format.ts";
import { diagnosticLines } from "../push/report.ts";
import type { SkippedPath } from "./discover.ts";

const Lists = z
  .strictObject({ allow: z.array(z.string()).default([]), deny: z.array(ToolGlob).default([]) })
  .prefault({});

const PolicyRules = z.strictObject({
  cost_caps: z.strictObject({ daily_usd: Cap.nullish(), monthly_usd: Cap.nullish() }).default({}),
  tools: Lists,
  mcp_servers: Lists,
  model: ModelName.nullish(),
});
export type PolicyRules = z.infer<typeof PolicyRules>;

const PolicyFile = PolicyRules.extend({
  schema_version: z.int().optional(),
  agents: z.record(z.string(), PolicyRules).default({}),
});
export type Policy = z.infer<typeof PolicyFile> & { path: string };

export const CAPS = ["daily_usd", "monthly_usd"] as const;

export const deniedTools = ({ tools, mcp_servers }: PolicyRules): string[] => [
  ...tools.deny,
  ...mcp_servers.deny.map((server) => `${server}__*`),
];

/** An unreadable policy stops the import, since the agents would otherwise run without it. */
export function readPolicy(root: string): Policy | undefined {
  const name = readdirSync(root).find((name) => sourceName(name) === "policy.md");
  if (name === undefined) return undefined;
  const path = join(root, name);
  const report = createReport();
  const text = extractYaml(name, normalizeText(readTextIfPresent(path) ?? ""), report);
  const file = readYaml({ path: name, text }, report);
  const policy = file && checkYaml(file, PolicyFile, report);
  if (file?.value === null)
    report.error({ path: name }, "This file sets nothing; write the policy in it, or delete it");
  if (policy && !report.failed()) return { ...policy, path };
  throw new CommandError(
    [`Nothing was imported. Fix ${path}:`, ...diagnosticLines(root, report.diagnostics())].join("\n"),
  );
}

/** Returns the fenced blocks, else the front matter, else the entire text. Line numbers are preserved. */
function extractYaml(path: string, text: string, report: Report): string {
  const { fences, prose } = outlineOf(text);
  const blocks = fences.filter(({ tag }) => ["yaml", "yml", ""].includes(tag));
  const frontMatter = /^---(\n.*?\n)---[ \t]*(\n|$)/s.exec(text)?.[1]?.split("\n");
  if (blocks.length === 0 && !frontMatter) return text;

  const read = blocks.length > 0 ? blocks : [{ line: 0, lines: frontMatter ?? [] }];
  const kept = new Map(read.flatMap(({ line, lines }) => lines.map((text, index) => [line + index, text] as const)));
  for (const { text, line } of prose) {
    const key = /^(\w+):/.exec(text)?.[1] ?? "";
    if (Object.hasOwn(PolicyFile.shape, key) && !kept.has(line - 1))
      report.error({ path, line }, `This ${quote(key)} is not read; move it to where the other settings are`);
  }
  return text
    .split("\n")
    .map((_, index) => kept.get(index) ?? "")
    .join("\n");
}

const ALLOW_NOT_IMPORTED =
  "`allow` lists are not imported. An agent has only the tools that its agent.yaml gives it; narrow them with `tools`.";

export function policyGaps(policy: Policy, folders: string[]): SkippedPath[] {
  const hasAllowList = [policy, ...Object.values(policy.agents)].some(
    ({ tools, mcp_servers }) => tools.allow.length + mcp_servers.allow.length > 0,
  );
  const reasons = Object.keys(policy.agents)
    .filter((name) => !folders.includes(name))
    .map((name) => `\`agents.${name}\` matches no agent in this vault.`);
  if (hasAllowList) reasons.unshift(ALLOW_NOT_IMPORTED);
  return reasons.map((reason) => ({ path: policy.path, reason }));
}

/** Builds the patch to the fleet's settings. It only adds to `deny`, and never raises a cap that a user has set. */
export async function buildSettingsPatch(
  client: Client,
  policy: Policy,
): Promise<{ patch: Record<string, unknown>; leftOut: SkippedPath[] }> {
  const current = await client.request("GET /v1/settings");
  const defaults = Settings.parse({}).budget;
  const budget: Record<string, number> = {};
  const leftOut: SkippedPath[] = [];
  for (const key of CAPS) {
    const [requested, existing] = [policy.cost_caps[key], current.budget[key]];
    if (typeof requested !== "number" || requested === existing) continue;
    if (existing === null || requested < existing || existing === defaults[key]) budget[key] = requested;
    else
      leftOut.push({
        path: policy.path,
        reason: `The fleet's \`${key}\` stays at ${dollars(existing)}, which is lower than ${dollars(requested)}.`,
      });
  }
  const isDenied = (name: string) =>
    current.deny.some(({ tool, when }) => tool === name && Object.keys(when).length === 0);
  const denied = deniedTools(policy).filter((name) => !isDenied(name));
  const patch = {
    ...(Object.keys(budget).length > 0 && { budget }),
    ...(denied.length > 0 && { deny: [...current.deny, ...denied] }),
  };
  return { patch, leftOut };
}
