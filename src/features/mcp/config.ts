import * as z from "zod";
import type { YamlFile } from "../../config/checked-yaml.ts";
import { defineKey, extraEntries, hostsOf, interpolatedSecrets, type ValuesOf } from "../../config/key.ts";
import { MAX_TOOLS, refineWith } from "../../config/keys/fields.ts";
import { Headers, urlProblem } from "../../config/keys/http-tools.ts";
import { NEEDS_A_RUNNER } from "../../config/markdown/unenforced.ts";
import { quote, type Report } from "../../config/report.ts";
import { maskSecrets } from "../../config/templates.ts";
import { Risk } from "../../contract/agents.ts";
import { isJsonObject } from "../../contract/json.ts";

const MAX_SERVERS = 16;

const ServerName = z
  .string()
  .max(32)
  .regex(
    /^[a-z]([_-]?[a-z0-9])*$/i,
    "a server's name is letters and digits, joined by single - or _, and starts with a letter",
  );

const ServerToolName = z.string().min(1).max(256);

const McpServer = z.strictObject({
  url: z.string().trim().max(2000).superRefine(refineWith(addressProblem)),
  headers: Headers.default({}),
  /** The risk of its tools. The server's own annotations are not trusted. */
  risk: Risk.default("external_side_effect"),
  /** Exceptions to `risk`, by the name that the server gives a tool. */
  risks: z.record(ServerToolName, Risk).default({}),
  /** Names or globs of the tools to offer. */
  tools: z.array(ServerToolName).min(1).max(MAX_TOOLS).optional(),
  timeout_s: z.number().positive().max(600).default(60),
});
export type McpServerSpec = z.infer<typeof McpServer>;

const McpServers = z
  .record(ServerName, McpServer)
  .refine((servers) => Object.keys(servers).length <= MAX_SERVERS, `an agent has at most ${MAX_SERVERS}; remove some`)
  .default({});

function addressProblem(url: string): string | undefined {
  return (
    urlProblem(url) ??
    (maskSecrets(url, "").includes("{") ? "a server's URL takes no inputs; remove the braces" : undefined)
  );
}

/** An entry with a `command`, as other MCP clients take it, is a warning and is left out. */
function withoutStdioServers(file: YamlFile, report: Report): YamlFile {
  if (!isJsonObject(file.value) || !isJsonObject(file.value.mcp_servers)) return file;
  const kept = Object.entries(file.value.mcp_servers).filter(([name, entry]) => {
    if (!isJsonObject(entry) || !("command" in entry)) return true;
    report.warn(file.at("mcp_servers", name), `The server ${quote(name)} is not offered: ${NEEDS_A_RUNNER}`);
    return false;
  });
  return { ...file, value: { ...file.value, mcp_servers: Object.fromEntries(kept) } };
}

export const keys = {
  mcp_servers: defineKey({
    schema: McpServers,
    inherit: { byName: { keep: ["tools"] } },
    limit: false,
    secrets: interpolatedSecrets,
    // An agent keeps one list of tools for each server, which its other runs are using.
    whenPinned: "current",
    grants: (servers) => ({
      tools: Object.entries(servers).map(([name, { risk }]) => `${name}__* (${risk})`),
      hosts: hostsOf(...Object.values(servers).map(({ url }) => url)),
    }),
    exceeds: extraEntries("mcp_servers"),
    isToolSource: true,
    prepare: withoutStdioServers,
  }),
};

declare module "../../config/agent-spec.ts" {
  interface AgentYaml extends ValuesOf<typeof keys> {}
}
