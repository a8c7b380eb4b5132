import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { CommandError } from "../command-error.ts";
import { writeAtomically } from "../files.ts";
import { configDir } from "../paths.ts";
import { printErr } from "../terminal.ts";
import { assetsDir, LEDGER, type Project } from "./project.ts";
import { fingerprintFolders, type Receipt, readReceipt, writeReceipt } from "./receipt.ts";
import { ensureLedger, ensureQueues, type ProjectWrangler } from "./resources.ts";
import { loadOrCreateSecrets, missingSecrets, type SecretName, secretFromEnv, storedSecret } from "./secrets.ts";
import { ignoreError, type Wrangler } from "./wrangler.ts";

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

function projectWrangler({ project: { file }, wrangler }: Job, env?: NodeJS.ProcessEnv): ProjectWrangler {
  return (...args) => wrangler([...args, "--config", file], { cwd: dirname(file), env });
}

/** Builds and checks the Worker, which needs no account. Returns wrangler's report and a hash of the upload. */
export async function dryRun(job: Job): Promise<{ report: string; fingerprint: string }> {
  const out = join(job.scratch, "out");
  const output = await projectWrangler(job)("deploy", "--dry-run", "--outdir", out);
  // Drop the long table of modules that precedes the size and the bindings.
  const report = output.replace(/^.*(?=Total Upload)/s, "").trim();
  const assets = assetsDir(job.project);
  return { report, fingerprint: fingerprintFolders(assets ? [out, assets] : [out], job.project.config) };
}

/** Every step is idempotent, so running it again finishes an interrupted deploy. */
export async function deployWorker(job: Job, fingerprint: string): Promise<DeployedWorker> {
  const { project } = job;
  const run = projectWrangler(job);
  const missing = await missingSecrets(run, project);
  const ledger = await ensureLedger(run, project);

  // The secret key belongs to the ledger, whose id also distinguishes Workers of the same name in different accounts.
  const folder = join(configDir(), "deployments", encodeURIComponent(`${project.name}-${ledger.id}`));
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const key = "HOLDFAST_SECRET_KEY";
  if (!ledger.isNew && missing.includes(key) && !secretFromEnv(key) && !storedSecret(key, folder)) {
    printErr(`warning: The ledger exists, but ${key} is missing. A new key cannot read secrets already stored.`);
  }
  const secrets = loadOrCreateSecrets(missing, folder);

  await ensureQueues(run, project);
  printErr("Applying pending migrations");
  await run("d1", "migrations", "apply", LEDGER, "--remote");

  const receiptFile = join(folder, "worker.json");
  const last = readReceipt(receiptFile);
  if (missing.length === 0 && last?.fingerprint === fingerprint && (await isLive(run, last))) {
    return { url: last.url, uploaded: false, secrets, folder };
  }
  printErr(`Uploading the Worker ${project.name}${missing.length > 0 ? `, with ${missing.join(" and ")}` : ""}`);
  const { version, url } = await upload(job, secrets, join(folder, "upload.json"));
  writeReceipt(receiptFile, { fingerprint, version, url });
  return { url, uploaded: true, secrets, folder };
}

async function isLive(run: ProjectWrangler, { version }: Receipt): Promise<boolean> {
  const output = await ignoreError("has no deployments", run("deployments", "status", "--json"));
  const versions: { version_id: string }[] = output === undefined ? [] : JSON.parse(output).versions;
  return versions.length === 1 && versions[0]?.version_id === version;
}

/** Code and secrets are uploaded in one request, so the Worker never runs without its secrets. */
async function upload(job: Job, secrets: DeployedWorker["secrets"], secretsFile: string) {
  const log = join(job.scratch, "output.ndjson");
  const flags = Object.keys(secrets).length > 0 ? ["--secrets-file", secretsFile] : [];
  if (flags.length > 0) writeAtomically(secretsFile, JSON.stringify(secrets));
  const output = await projectWrangler(job, { WRANGLER_OUTPUT_FILE_PATH: log })("deploy", ...flags).finally(() =>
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
