import { matchesGlob } from "../../config/glob.ts";
import { quote, suggest } from "../../config/report.ts";
import { jsonBytes } from "../../contract/json.ts";
import { KIB } from "../../contract/limits.ts";
import type { JsonObject } from "../../models/types.ts";
import type { McpServerSpec } from "./config.ts";
import { leftOutWarning } from "./served-tools.ts";

/** The list is stored in one row, and sent with every model call. */
const MAX_LIST_BYTES = 512 * KIB;
const MAX_DESCRIPTION_CHARS = 4000;

/** A tool under the name that its server gives it. */
export interface ListedTool {
  name: string;
  description: string;
  inputSchema: JsonObject;
}

type ServedTool = Omit<ListedTool, "description"> & { description?: string };

export interface Listing {
  tools: ListedTool[];
  /** Warnings about tools that the entry names but the server lacks, and about invalid tools. */
  warnings: string[];
}

/** Selects the tools that a server's entry asks for, in an order that is stable between runs. */
export function toListing(
  server: string,
  { tools: wanted, risks }: McpServerSpec,
  served: ServedTool[],
  leftOut: string[] = [],
): Listing {
  const names = served.map(({ name }) => name);
  const lacks = (key: string, name: string) =>
    `mcp_servers.${server}.${key} names ${quote(name)}, which the server lacks; ${suggest(name, names)}`;

  // The tool that was meant would run under the server's `risk`, which may be lower.
  const misnamed = Object.keys(risks).find((name) => !names.includes(name));
  if (misnamed !== undefined)
    return {
      tools: [],
      warnings: [`The tools of ${server} are withheld until agent.yaml is fixed: ${lacks("risks", misnamed)}`],
    };

  const tools = served
    .filter(({ name }) => wanted?.some((glob) => matchesGlob(glob, name)) ?? true)
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map(toListedTool);
  if (jsonBytes(tools) > MAX_LIST_BYTES)
    return {
      tools: [],
      warnings: [
        `The tools of ${server} are withheld, as they take more than ${MAX_LIST_BYTES / KIB} KiB; choose some with mcp_servers.${server}.tools`,
      ],
    };
  const unmatched = (wanted ?? []).filter((glob) => !names.some((name) => matchesGlob(glob, name)));
  const warnings = unmatched.map((glob) => lacks("tools", glob));
  if (leftOut.length > 0) warnings.push(leftOutWarning(server, leftOut));
  return { tools, warnings };
}

function toListedTool({ name, description = "", inputSchema: { $schema: _, ...inputSchema } }: ServedTool): ListedTool {
  return { name, description: description.slice(0, MAX_DESCRIPTION_CHARS).toWellFormed(), inputSchema };
}
