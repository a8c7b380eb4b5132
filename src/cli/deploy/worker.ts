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
  /** A folder for this deploy alone. */
  scratch: string;
}

export interface DeployedWorker {
  /** On workers.dev, if it is served there. */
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

/** Has wrangler build and check the Worker, which needs no account. Gives its report, and a hash of all it would send. */
export async function rehearse(job: Job): Promise<{ report: string; fingerprint: string }> {
  const out = join(job.scratch, "out");
  const output = await askerOf(job)("deploy", "--dry-run", "--outdir", out);
  // Before the size and the bindings comes a long table of modules.
  const report = output.replace(/^.*(?=Total Upload)/s, "").trim();
  const assets = assetsOf(job.project);
  return { report, fingerprint: fingerprintOf(assets ? [out, assets] : [out], job.project.config) };
}

/** Each step first looks at what is there, so running it again finishes a deploy that broke off. */
export async function deployWorker(job: Job, fingerprint: string): Promise<DeployedWorker> {
  const { project } = job;
  const ask = askerOf(job);
  const missing = await missingSecrets(ask, project);
  const ledger = await ensureLedger(ask, project);

  // The key belongs to the ledger, whose id also tells one account's "holdfast" from another's.
  const folder = join(configDir(), "deployments", encodeURIComponent(`${project.name}-${ledger.id}`));
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const key = "HOLDFAST_SECRET_KEY";
  if (!ledger.isNew && missing.includes(key) && !givenSecret(key) && !storedSecret(key, folder)) {
    note(`warning: The ledger exists, but no ${key} does. A new one cannot read secrets that the ledger already has.`);
  }
  const secrets = valuesOf(missing, folder);

  await ensureQueues(ask, project);
  note("Applying the migrations that are due");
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

/** Code and secrets go up in one request, so the Worker is never there without them. */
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
