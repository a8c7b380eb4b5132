import { MAX_DIAGNOSTICS, quote, type Report } from "../report.ts";
import type { Source, Sources } from "../sources.ts";
import { linesUnder, outlineOf } from "../text/markdown.ts";

const USE_RULES = "write `allow`, `ask` and `deny` rules in agent.yaml instead, or `hooks` for checks in code";

/** Running without one of these would drop a cap or a gate that its author relies on. */
const REFUSED = {
  "judges.md": USE_RULES,
  "mandates.md": USE_RULES,
  "policy.md": "set the fleet's caps in its settings (PATCH /v1/settings) and each agent's rules in agent.yaml",
  "tools.override.md": "move its sections into tools.md, as `holdfast import` does",
};

const IGNORED = {
  "serve.md": "Holdfast serves every agent on its own API, with tokens",
  "persona.link.md": "copy the shared persona's files into persona/",
};

/** Reports each file of a vault that Holdfast does not act on. */
export function reportUnenforced(sources: Sources, report: Report): void {
  for (const [name, remedy] of Object.entries(REFUSED)) {
    const path = sources.get(name)?.path;
    if (path) report.error({ path }, `Holdfast does not enforce ${name}; ${remedy}, then delete this file`);
  }
  for (const [name, remedy] of Object.entries(IGNORED)) {
    const path = sources.get(name)?.path;
    if (path) report.warn({ path }, `${name} has no effect; ${remedy}`);
  }
  const mcp = sources.get("mcp.md");
  if (mcp) reportServers(mcp, report);
}

function reportServers({ path, text }: Source, report: Report): void {
  const outline = outlineOf(text);
  for (const heading of outline.headings.filter(({ level }) => level === 2).slice(0, MAX_DIAGNOSTICS)) {
    const isStdio = linesUnder(outline, heading).some((line) => /^\W*command\W*:/i.test(line.text));
    const why = isStdio ? NEEDS_A_RUNNER : "give its `url` under `mcp_servers` in agent.yaml";
    const message = `The server ${quote(heading.text)} is not offered: ${why}`;
    report.warn({ path, line: heading.line }, message);
  }
}

export const NEEDS_A_RUNNER =
  "it needs stdio, and a Worker cannot start a process; list it in the file of `holdfast runner`, and that runner under `runners`";
