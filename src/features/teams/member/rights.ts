import { isDeepStrictEqual } from "node:util";
import { mayBeRemote } from "../../../config/check-rules.ts";
import { matchesGlob } from "../../../config/glob.ts";
import { HoldfastError } from "../../../contract/errors.ts";
import type { Runtime } from "../../../core/runs/runtime.ts";
import { stricterMode } from "../../../core/tools/gate.ts";
import { describeRule } from "../../../core/tools/rules.ts";

/** All of an agent's configuration that says what it can do. */
export type Rights = ReturnType<typeof rightsOf>;

export function rightsOf({ files: { spec }, sessions }: Runtime, session: string | null) {
  const { builtin_tools, http_tools, code_tools, mcp_servers, runners, web_hosts, delegates, email } = spec;
  const { write_paths, read_only_paths, max_delegation_depth, allow, ask, deny, disabled_tools, tool_risks, hooks } =
    spec;
  return {
    mode: stricterMode(spec.permission_mode, sessions.settingsOf(session).permission_mode),
    ...{
      builtin_tools,
      http_tools,
      code_tools,
      mcp_servers,
      runners,
      web_hosts,
      delegates,
      email,
      max_delegation_depth,
    },
    ...{ write_paths, read_only_paths, allow, ask, deny, disabled_tools, tool_risks, hooks },
  };
}

/** They read only the agent's own skills, and it has them by having any. */
const HARMLESS = ["load_skill", "load_skill_file"];

const beyond = <Item>(items: Item[], others: Item[]): Item[] =>
  items.filter((item) => !others.some((other) => isDeepStrictEqual(item, other)));

/** Each way in which a worker could do what its maker cannot, or do unasked what its maker must ask about. */
function excessOf(worker: Rights, maker: Rights): string[] {
  const tools = [...worker.builtin_tools, ...Object.keys(worker.http_tools), ...worker.code_tools, "send_channel"];
  const concerns = (glob: string) => tools.some((name) => matchesGlob(glob, name)) || mayBeRemote(glob, worker);
  const lacked = (list: "ask" | "deny") =>
    beyond(maker[list], [...worker[list], ...worker.deny])
      .filter(({ tool }) => concerns(tool))
      .map((rule) => `it lacks the ${list} rule ${describeRule(rule)}`);
  const entries = (key: "http_tools" | "mcp_servers" | "runners") =>
    beyond<[string, unknown]>(Object.entries(worker[key]), Object.entries(maker[key])).map(
      ([name]) => `its ${key}.${name} is not the maker's`,
    );
  const covers = (prefixes: string[], path: string) => prefixes.some((prefix) => path.startsWith(prefix));
  const risks = Object.keys({ ...worker.tool_risks, ...maker.tool_risks }).filter(concerns);
  const delegatesDeeper = worker.delegates.length > 0 && worker.max_delegation_depth > maker.max_delegation_depth;
  return [
    ...(stricterMode(worker.mode, maker.mode) === worker.mode ? [] : [`its mode is ${worker.mode}`]),
    ...beyond<string>(worker.builtin_tools, [...maker.builtin_tools, ...HARMLESS]).map((name) => `it has ${name}`),
    ...beyond(worker.code_tools, maker.code_tools).map((name) => `it has ${name}`),
    ...entries("http_tools"),
    ...entries("mcp_servers"),
    ...entries("runners"),
    ...beyond(worker.web_hosts, maker.web_hosts).map((host) => `it reaches ${host}`),
    ...beyond(worker.delegates, maker.delegates).map((agent) => `it delegates to ${agent}`),
    ...(delegatesDeeper ? ["it delegates deeper"] : []),
    ...(tools.includes("send_email") && !isDeepStrictEqual(worker.email, maker.email) ? ["its email differs"] : []),
    ...worker.write_paths.filter((path) => !covers(maker.write_paths, path)).map((path) => `it writes ${path || "/"}`),
    ...maker.read_only_paths
      .filter((path) => !covers(worker.read_only_paths, path))
      .map((path) => `${path} is not read-only for it`),
    ...beyond(worker.allow, maker.allow).map((rule) => `it allows ${describeRule(rule)}`),
    ...lacked("ask"),
    ...lacked("deny"),
    ...beyond(maker.disabled_tools, worker.disabled_tools)
      .filter(concerns)
      .map((glob) => `it does not disable ${glob}`),
    ...risks
      .filter((name) => worker.tool_risks[name] !== maker.tool_risks[name])
      .map((name) => `it rates ${name} otherwise`),
    ...beyond(maker.hooks, worker.hooks).map(({ at }) => `it lacks a hook at ${at}`),
    ...beyond(worker.hooks, maker.hooks).map(({ at }) => `it has a hook of its own at ${at}`),
  ];
}

export function checkRights(template: [string, Rights], maker: [string, Rights]): void {
  const excess = excessOf(template[1], maker[1]);
  if (excess.length === 0) return;
  throw new HoldfastError(
    "denied",
    `A worker has no more rights than its maker, and ${template[0]} has more than ${maker[0]}: ${excess.join("; ")}.`,
  );
}
