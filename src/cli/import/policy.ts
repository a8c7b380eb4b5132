import { readdirSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { checkYaml, readYaml } from "../../config/checked-yaml.ts";
import { sourceName } from "../../config/paths.ts";
import { createReport, quote, type Report } from "../../config/report.ts";
import { plainText } from "../../config/text/lines.ts";
import { outlineOf } from "../../config/text/markdown.ts";
import { Cap, ModelName } from "../../contract/fields.ts";
import { ToolGlob } from "../../contract/rules.ts";
import { Settings } from "../../contract/settings.ts";
import type { Client } from "../../sdk/client/index.ts";
import { CommandError } from "../command-error.ts";
import { readTextIfPresent } from "../files.ts";
import { dollars } from "../format.ts";
import { diagnosticLines } from "../push/report.ts";
import type { LeftOut } from "./discover.ts";

const Lists = z
  .strictObject({ allow: z.array(z.string()).default([]), deny: z.array(ToolGlob).default([]) })
  .prefault({});

const Terms = z.strictObject({
  cost_caps: z.strictObject({ daily_usd: Cap.nullish(), monthly_usd: Cap.nullish() }).default({}),
  tools: Lists,
  mcp_servers: Lists,
  model: ModelName.nullish(),
});
export type Terms = z.infer<typeof Terms>;

const PolicyFile = Terms.extend({
  schema_version: z.int().optional(),
  agents: z.record(z.string(), Terms).default({}),
});
export type Policy = z.infer<typeof PolicyFile> & { path: string };

export const CAPS = ["daily_usd", "monthly_usd"] as const;

export const deniedBy = ({ tools, mcp_servers }: Terms): string[] => [
  ...tools.deny,
  ...mcp_servers.deny.map((server) => `${server}__*`),
];

/** An unreadable policy stops the import, since the agents would otherwise run without it. */
export function readPolicy(root: string): Policy | undefined {
  const name = readdirSync(root).find((name) => sourceName(name) === "policy.md");
  if (name === undefined) return undefined;
  const path = join(root, name);
  const report = createReport();
  const file = readYaml({ path: name, text: yamlIn(name, plainText(readTextIfPresent(path) ?? ""), report) }, report);
  const policy = file && checkYaml(file, PolicyFile, report);
  if (file?.value === null)
    report.error({ path: name }, "This file sets nothing; write the policy in it, or delete it");
  if (policy && !report.failed()) return { ...policy, path };
  throw new CommandError(
    [`Nothing was imported. Fix ${path}:`, ...diagnosticLines(root, report.diagnostics())].join("\n"),
  );
}

/** Returns the fenced blocks, else the front matter, else the entire text. Line numbers are preserved. */
function yamlIn(path: string, text: string, report: Report): string {
  const { fences, prose } = outlineOf(text);
  const blocks = fences.filter(({ tag }) => ["yaml", "yml", ""].includes(tag));
  const frontMatter = /^---(\n.*?\n)---[ \t]*(\n|$)/s.exec(text)?.[1]?.split("\n");
  if (blocks.length === 0 && !frontMatter) return text;

  const read = blocks.length > 0 ? blocks : [{ line: 0, lines: frontMatter ?? [] }];
  const kept = new Map(read.flatMap(({ line, lines }) => lines.map((one, index) => [line + index, one] as const)));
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

export function policyGaps(policy: Policy, folders: string[]): LeftOut[] {
  const allowing = [policy, ...Object.values(policy.agents)].some(
    ({ tools, mcp_servers }) => tools.allow.length + mcp_servers.allow.length > 0,
  );
  const reasons = [
    ...(allowing
      ? [
          "`allow` lists are not imported. An agent has only the tools that its agent.yaml gives it; narrow them with `tools`.",
        ]
      : []),
    ...Object.keys(policy.agents).flatMap((name) =>
      folders.includes(name) ? [] : `\`agents.${name}\` matches no agent in this vault.`,
    ),
  ];
  return reasons.map((reason) => ({ path: policy.path, reason }));
}

/** Builds the patch to the fleet's settings. It only adds to `deny`, and never raises a cap that a user has set. */
export async function settingsFor(
  client: Client,
  policy: Policy,
): Promise<{ patch: Record<string, unknown>; leftOut: LeftOut[] }> {
  const current = await client.request("GET /v1/settings");
  const unchosen = Settings.parse({}).budget;
  const budget: Record<string, number> = {};
  const leftOut: LeftOut[] = [];
  for (const key of CAPS) {
    const [asked, now] = [policy.cost_caps[key], current.budget[key]];
    if (typeof asked !== "number" || asked === now) continue;
    if (now === null || asked < now || now === unchosen[key]) budget[key] = asked;
    else
      leftOut.push({
        path: policy.path,
        reason: `The fleet's \`${key}\` stays at ${dollars(now)}, which is lower than ${dollars(asked)}.`,
      });
  }
  const isDenied = (name: string) =>
    current.deny.some(({ tool, when }) => tool === name && Object.keys(when).length === 0);
  const denied = deniedBy(policy).filter((name) => !isDenied(name));
  const patch = {
    ...(Object.keys(budget).length > 0 && { budget }),
    ...(denied.length > 0 && { deny: [...current.deny, ...denied] }),
  };
  return { patch, leftOut };
}
