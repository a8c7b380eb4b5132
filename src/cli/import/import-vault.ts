import { basename, join } from "node:path";
import type { Diagnostic } from "../../contract/agents.ts";
import type { ImportedRun } from "../../contract/folders.ts";
import { LIMITS } from "../../contract/limits.ts";
import { ApiError, type Client } from "../../sdk/client/index.ts";
import { checkAgentName } from "../agent-name.ts";
import { CommandError, unlessMissing } from "../command-error.ts";
import { isFolder } from "../push/read-folder.ts";
import { isZip } from "../push/read-zip.ts";
import { diagnosticsOf } from "../push/report.ts";
import { type OnProgress, type Outgoing, patiently, sendCommit } from "../push/send.ts";
import { readLocal } from "../push/survey.ts";
import { assemble } from "./assemble.ts";
import { configure, folderName } from "./configure.ts";
import { discover, type Found, type LeftOut, slugOf } from "./discover.ts";
import { isVersions, readHistory } from "./history.ts";
import { readLog } from "./log.ts";
import { type Policy, policyGaps, readPolicy, settingsFor } from "./policy.ts";

/** Hidden files that are not worth reporting as skipped. */
const LITTER = /^(\.git\w*|\.DS_Store|\.holdfast.*|(\.journal)?\.lock|__pycache__|__MACOSX|thumbs\.db|desktop\.ini)$/i;

/** Small enough that a request stays under the size limit, even with the runs' text. */
const RUNS_AT_ONCE = LIMITS.importedRuns / 2;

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

export interface Imported {
  items: ImportedAgent[];
  /** The patch to the fleet's settings, derived from policy.md. */
  settings: Record<string, unknown>;
  left_out: LeftOut[];
}

interface Importing extends ImportOptions {
  all: Found[];
  policy: Policy | undefined;
  leftOut: LeftOut[];
}

/** Never writes to the vault. If one agent is rejected, the others are still imported. */
export async function importVault(options: ImportOptions): Promise<Imported> {
  const { client, root, dryRun } = options;
  const { agents: all, strays } = await agentsIn(options);
  const policy = all.some(({ dir }) => dir === root) ? undefined : readPolicy(root);
  const names = all.flatMap((one) => [one.name, folderName(one)]);
  const leftOut = [...strays, ...(policy ? policyGaps(policy, names) : [])];

  // Apply the settings first, so that no agent ever exists without its policy.
  const settings = policy && (await settingsFor(client, policy));
  leftOut.push(...(settings?.leftOut ?? []));
  const patch = settings?.patch ?? {};
  if (!dryRun && Object.keys(patch).length > 0) await client.request("PATCH /v1/settings", { body: patch });

  const items: ImportedAgent[] = [];
  for (const found of all) items.push(await importAgent(found, { ...options, all, policy, leftOut }));
  const once = new Map(leftOut.map((entry) => [`${entry.path}\n${entry.reason}`, entry]));
  return { items, settings: patch, left_out: [...once.values()] };
}

async function agentsIn({ root, as }: ImportOptions): Promise<ReturnType<typeof discover>> {
  if (!isFolder(root) && !isZip(root))
    throw new CommandError(`${root} is neither a folder nor a zip. Pass a vault's root, or one agent's folder.`);
  const { agents, strays } = isZip(root)
    ? { agents: [{ dir: root, name: slugOf(basename(root).slice(0, -".zip".length)) }], strays: [] }
    : discover(root);
  if (agents.length === 0)
    throw new CommandError(`${root} has no agent: no folder in it has a model.md, an agent.yaml or persona/.`);
  if (as !== undefined && agents.length > 1)
    throw new CommandError(`--as names one agent, and ${root} has ${agents.length}.`);

  const named = agents.map((found) => ({ ...found, name: as ?? found.name }));
  for (const { name, dir } of named) {
    await checkAgentName(name, `Rename ${dir}, or import it alone with --as.`);
    const twin = named.find((other) => other.name === name && other.dir !== dir);
    if (twin) throw new CommandError(`${dir} and ${twin.dir} would both be the agent ${name}. Rename one of them.`);
  }
  return { agents: named, strays };
}

async function importAgent(found: Found, importing: Importing): Promise<ImportedAgent> {
  const { client, dryRun, onProgress } = importing;
  const { name: agent, dir } = found;
  const nothing = { agent, dir, files: 0, versions: 0, runs: 0, diagnostics: [], error: null };
  try {
    const { files, history, runs } = await readAgent(found, importing);
    if (await client.request("GET /v1/agents/{agent}", { params: { agent } }).catch(unlessMissing))
      return { ...nothing, status: "exists", runs: dryRun ? 0 : await sendRuns(client, agent, runs) };

    const gone = [...new Set(history.map(({ path }) => path))].filter((path) => !files.has(path));
    const current = [...files.keys(), ...gone].map((path) => ({ path, bytes: files.get(path) ?? null }));
    const options = { message: "Imported", source: "import" as const, dry_run: dryRun };
    const { diagnostics } = await sendCommit([...current, ...history], { client, agent, options, onProgress });
    const added = dryRun ? runs.length : await sendRuns(client, agent, runs);
    return { ...nothing, status: "imported", files: files.size, versions: history.length, runs: added, diagnostics };
  } catch (error) {
    const isOfThisAgent =
      error instanceof CommandError || (error instanceof ApiError && [400, 409, 413, 422].includes(error.status));
    if (!isOfThisAgent) throw error;
    return { ...nothing, status: "refused", diagnostics: diagnosticsOf(error) ?? [], error: error.message };
  }
}

async function readAgent(found: Found, { root, all, policy, leftOut }: Importing) {
  const { dir } = found;
  const { files: own, skipped, ignored } = await readLocal(dir, { mayBeEmpty: true });
  const draft = assemble(found, own, root);
  configure(found, draft, { all, policy });
  const log = readLog(dir, own);
  const pasts = ignored.filter(isVersions).map((versions) => readHistory(dir, versions));
  const hidden = ignored.filter((path) => !isVersions(path) && !path.split("/").some((name) => LITTER.test(name)));

  leftOut.push(
    ...[draft, log, ...pasts].flatMap((part) => part.leftOut),
    ...skipped.map((path) => ({ path: join(dir, path), reason: "Links are not imported." })),
    ...hidden.map((path) => ({ path: join(dir, path), reason: "Hidden and temporary files are not imported." })),
  );
  const history: Outgoing[] = pasts.flatMap((past) => past.history);
  return { files: draft.files, history, runs: log.runs };
}

async function sendRuns(client: Client, agent: string, runs: ImportedRun[]): Promise<number> {
  let added = 0;
  for (let start = 0; start < runs.length; start += RUNS_AT_ONCE) {
    const request = { params: { agent }, body: { runs: runs.slice(start, start + RUNS_AT_ONCE) } };
    added += (await patiently(() => client.request("POST /v1/agents/{agent}/imported-runs", request))).added;
  }
  return added;
}
