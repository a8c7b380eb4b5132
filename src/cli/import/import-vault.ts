import { basename, join } from "node:path";
import type { Diagnostic } from "../../contract/agents.ts";
import type { ImportedRun } from "../../contract/folders.ts";
import { LIMITS } from "../../contract/limits.ts";
import { ApiError, type Client } from "../../sdk/client/index.ts";
import { checkAgentName } from "../agent-name.ts";
import { CommandError, unlessMissing } from "../command-error.ts";
import { readLocal } from "../push/compare-folder.ts";
import { isFolder } from "../push/read-folder.ts";
import { isZip } from "../push/read-zip.ts";
import { diagnosticsOf } from "../push/report.ts";
import { type OnProgress, type OutgoingFile, sendCommit, withRetry } from "../push/send.ts";
import { assemble } from "./assemble.ts";
import { configure, folderName } from "./configure.ts";
import { discover, type SkippedPath, slugify, type VaultAgent } from "./discover.ts";
import { isVersionsDir, readHistory } from "./history.ts";
import { readLog } from "./log.ts";
import { buildSettingsPatch, type Policy, policyGaps, readPolicy } from "./policy.ts";

/** Hidden files that are not worth reporting as skipped. */
const JUNK = /^(\.git\w*|\.DS_Store|\.holdfast.*|(\.journal)?\.lock|__pycache__|__MACOSX|thumbs\.db|desktop\.ini)$/i;

/** Small enough that a request stays under the size limit, even with the runs' text. */
const RUNS_PER_REQUEST = LIMITS.importedRuns / 2;

export interface ImportOptions {
  client: Client;
  root: string;
  /** The name to use if the vault has exactly one agent. */
  as?: string;
  dryRun?: boolean;
  onProgress?: OnProgress;
}

export interface ImportedAgent {
  agent: string;
  dir: string;
  /** An agent that `exists` keeps its files, and gains only the runs that the ledger lacks. */
  status: "imported" | "exists" | "refused";
  files: number;
  versions: number;
  runs: number;
  diagnostics: Diagnostic[];
  error: string | null;
}

export interface ImportResult {
  items: ImportedAgent[];
  /** The patch to the fleet's settings, derived from policy.md. */
  settings: Record<string, unknown>;
  left_out: SkippedPath[];
}

interface ImportContext extends ImportOptions {
  all: VaultAgent[];
  policy: Policy | undefined;
  leftOut: SkippedPath[];
}

/** Never writes to the vault. If one agent is rejected, the others are still imported. */
export async function importVault(options: ImportOptions): Promise<ImportResult> {
  const { client, root, dryRun } = options;
  const { agents: all, strays } = await findAgents(options);
  const policy = all.some(({ dir }) => dir === root) ? undefined : readPolicy(root);
  const names = all.flatMap((agent) => [agent.name, folderName(agent)]);
  const leftOut = [...strays, ...(policy ? policyGaps(policy, names) : [])];

  // Apply the settings first, so that no agent ever exists without its policy.
  const settings = policy && (await buildSettingsPatch(client, policy));
  leftOut.push(...(settings?.leftOut ?? []));
  const patch = settings?.patch ?? {};
  if (!dryRun && Object.keys(patch).length > 0) await client.request("PATCH /v1/settings", { body: patch });

  const items: ImportedAgent[] = [];
  for (const source of all) items.push(await importAgent(source, { ...options, all, policy, leftOut }));
  const unique = new Map(leftOut.map((entry) => [`${entry.path}\n${entry.reason}`, entry]));
  return { items, settings: patch, left_out: [...unique.values()] };
}

async function findAgents({ root, as }: ImportOptions): Promise<ReturnType<typeof discover>> {
  if (!isFolder(root) && !isZip(root))
    throw new CommandError(`${root} is neither a folder nor a zip. Pass a vault's root, or one agent's folder.`);
  const { agents, strays } = isZip(root)
    ? { agents: [{ dir: root, name: slugify(basename(root).slice(0, -".zip".length)) }], strays: [] }
    : discover(root);
  if (agents.length === 0)
    throw new CommandError(`${root} has no agent: no folder in it has a model.md, an agent.yaml or persona/.`);
  if (as !== undefined && agents.length > 1)
    throw new CommandError(`--as names one agent, and ${root} has ${agents.length}.`);

  const named = agents.map((source) => ({ ...source, name: as ?? source.name }));
  for (const { name, dir } of named) {
    await checkAgentName(name, `Rename ${dir}, or import it alone with --as.`);
    const clash = named.find((other) => other.name === name && other.dir !== dir);
    if (clash) throw new CommandError(`${dir} and ${clash.dir} would both be the agent ${name}. Rename one of them.`);
  }
  return { agents: named, strays };
}

async function importAgent(source: VaultAgent, context: ImportContext): Promise<ImportedAgent> {
  const { client, dryRun, onProgress } = context;
  const { name: agent, dir } = source;
  const empty = { agent, dir, files: 0, versions: 0, runs: 0, diagnostics: [], error: null };
  try {
    const { files, history, runs } = await readAgent(source, context);
    if (await client.request("GET /v1/agents/{agent}", { params: { agent } }).catch(unlessMissing))
      return { ...empty, status: "exists", runs: dryRun ? 0 : await sendRuns(client, agent, runs) };

    const deleted = [...new Set(history.map(({ path }) => path))].filter((path) => !files.has(path));
    const current = [...files.keys(), ...deleted].map((path) => ({ path, bytes: files.get(path) ?? null }));
    const options = { message: "Imported", source: "import" as const, dry_run: dryRun };
    const { diagnostics } = await sendCommit([...current, ...history], { client, agent, options, onProgress });
    const added = dryRun ? runs.length : await sendRuns(client, agent, runs);
    return { ...empty, status: "imported", files: files.size, versions: history.length, runs: added, diagnostics };
  } catch (error) {
    const isAgentError =
      error instanceof CommandError || (error instanceof ApiError && [400, 409, 413, 422].includes(error.status));
    if (!isAgentError) throw error;
    return { ...empty, status: "refused", diagnostics: diagnosticsOf(error) ?? [], error: error.message };
  }
}

async function readAgent(source: VaultAgent, { root, all, policy, leftOut }: ImportContext) {
  const { dir } = source;
  const { files: own, skipped, ignored } = await readLocal(dir, { mayBeEmpty: true });
  const assembled = assemble(source, own, root);
  configure(source, assembled, all, policy);
  const log = readLog(dir, own);
  const histories = ignored.filter(isVersionsDir).map((versions) => readHistory(dir, versions));
  const hidden = ignored.filter((path) => !isVersionsDir(path) && !path.split("/").some((name) => JUNK.test(name)));

  leftOut.push(
    ...[assembled, log, ...histories].flatMap((part) => part.leftOut),
    ...skipped.map((path) => ({ path: join(dir, path), reason: "Links are not imported." })),
    ...hidden.map((path) => ({ path: join(dir, path), reason: "Hidden and temporary files are not imported." })),
  );
  const history: OutgoingFile[] = histories.flatMap((part) => part.history);
  return { files: assembled.files, history, runs: log.runs };
}

async function sendRuns(client: Client, agent: string, runs: ImportedRun[]): Promise<number> {
  let added = 0;
  for (let start = 0; start < runs.length; start += RUNS_PER_REQUEST) {
    const request = { params: { agent }, body: { runs: runs.slice(start, start + RUNS_PER_REQUEST) } };
    added += (await withRetry(() => client.request("POST /v1/agents/{agent}/imported-runs", request))).added;
  }
  return added;
}
