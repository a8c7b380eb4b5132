import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { CommandError } from "../command-error.ts";
import { writeAtomically } from "../files.ts";
import { configDir } from "../paths.ts";
import { note } from "../terminal.ts";
import { assetsOf, LEDGER, type Project } from "./project.ts";
import { fingerprintOf, type Receipt, readReceipt, writeReceipt } from "./receipt.ts";
import { type Ask, ensureLedger, ensureQueues } from "./resources.ts";
import { givenSecret, missingSecrets, type SecretName, storedSecret, valuesOf } from "./secrets.ts";
import { unlessItSays, type Wrangler } from "./wrangler.ts";

export interface Job {
  project: Project;
  wrangler: Wrangler;
  /** A temporary folder for this deploy. */
  scratch: string;
}

export interface DeployedWorker {
  /** The workers.dev URL, if the Worker has one. */
  url: string | undefined;
  uploaded: boolean;
  /** The secrets that this deploy set. */
  secrets: Partial<Record<SecretName, string>>;
  /** Where this machine keeps the deployment's secrets and receipts. */
  folder: string;
}

function askerOf({ project: { file }, wrangler }: Job, env?: NodeJS.ProcessEnv): Ask {
  return (...args) => wrangler([...args, "--config", file], { cwd: dirname(file), env });
}

/** Builds and checks the Worker, which needs no account. Returns wrangler's report and a hash of the upload. */
export async function rehearse(job: Job): Promise<{ report: string; fingerprint: string }> {
  const out = join(job.scratch, "out");
  const output = await askerOf(job)("deploy", "--dry-run", "--outdir", out);
  // Drop the long table of modules that precedes the size and the bindings.
  const report = output.replace(/^.*(?=Total Upload)/s, "").trim();
  const assets = assetsOf(job.project);
  return { report, fingerprint: fingerprintOf(assets ? [out, assets] : [out], job.project.config) };
}

/** Every step is idempotent, so running it again finishes an interrupted deploy. */
export async function deployWorker(job: Job, fingerprint: string): Promise<DeployedWorker> {
  const { project } = job;
  const ask = askerOf(job);
  const missing = await missingSecrets(ask, project);
  const ledger = await ensureLedger(ask, project);

  // The secret key belongs to the ledger, whose id also distinguishes Workers of the same name in different accounts.
  const folder = join(configDir(), "deployments", encodeURIComponent(`${project.name}-${ledger.id}`));
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const key = "HOLDFAST_SECRET_KEY";
  if (!ledger.isNew && missing.includes(key) && !givenSecret(key) && !storedSecret(key, folder)) {
    note(`warning: The ledger exists, but ${key} is missing. A new key cannot read secrets already stored.`);
  }
  const secrets = valuesOf(missing, folder);

  await ensureQueues(ask, project);
  note("Applying pending migrations");
  await ask("d1", "migrations", "apply", LEDGER, "--remote");

  const receiptFile = join(folder, "worker.json");
  const last = readReceipt(receiptFile);
  if (missing.length === 0 && last?.fingerprint === fingerprint && (await isLive(ask, last))) {
    return { url: last.url, uploaded: false, secrets, folder };
  }
  note(`Uploading the Worker ${project.name}${missing.length > 0 ? `, with ${missing.join(" and ")}` : ""}`);
  const { version, url } = await upload(job, secrets, join(folder, "upload.json"));
  writeReceipt(receiptFile, { fingerprint, version, url });
  return { url, uploaded: true, secrets, folder };
}

async function isLive(ask: Ask, { version }: Receipt): Promise<boolean> {
  const output = await unlessItSays("has no deployments", ask("deployments", "status", "--json"));
  const versions: { version_id: string }[] = output === undefined ? [] : JSON.parse(output).versions;
  return versions.length === 1 && versions[0]?.version_id === version;
}

/** Code and secrets are uploaded in one request, so the Worker never runs without its secrets. */
async function upload(job: Job, secrets: DeployedWorker["secrets"], secretsFile: string) {
  const log = join(job.scratch, "output.ndjson");
  const flags = Object.keys(secrets).length > 0 ? ["--secrets-file", secretsFile] : [];
  if (flags.length > 0) writeAtomically(secretsFile, JSON.stringify(secrets));
  const output = await askerOf(job, { WRANGLER_OUTPUT_FILE_PATH: log })("deploy", ...flags).finally(() =>
    rmSync(secretsFile, { force: true }),
  );

  const entries: { type: string; version_id?: string; targets?: string[] }[] = readFileSync(log, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const { version_id: version, targets } = entries.findLast(({ type }) => type === "deploy") ?? {};
  if (!version) throw new CommandError(`Wrangler deployed nothing.\n\n${output}`);
  return { version, url: targets?.find((target) => /^https:\/\/\S+\.workers\.dev$/.test(target)) };
}
