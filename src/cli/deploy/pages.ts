import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { CommandError } from "../command-error.ts";
import { builtDashboard } from "../dev/dashboard-build.ts";
import { printErr } from "../terminal.ts";
import type { Project } from "./project.ts";
import { fingerprintFolders, readReceipt, writeReceipt } from "./receipt.ts";
import type { Job } from "./worker.ts";

const BRANCH = "main";

export const pagesNameOf = ({ name }: Project) => `${name}-dashboard`;

/** Deploys the dashboard to Pages, unless the same build is already there. */
export async function deployPages(job: Job, folder: string): Promise<{ url: string; uploaded: boolean }> {
  const name = pagesNameOf(job.project);
  // Pages has no --config, and would pick up a Worker's config or a functions/ folder from the working directory.
  const cwd = join(job.scratch, "pages");
  mkdirSync(cwd);
  const env = { CLOUDFLARE_ACCOUNT_ID: job.project.config.account_id ?? process.env.CLOUDFLARE_ACCOUNT_ID };
  const run = (...args: string[]) => job.wrangler(["pages", ...args], { cwd, env });

  const projects: Record<string, string>[] = JSON.parse(await run("project", "list", "--json"));
  const existing = projects.find((project) => project["Project Name"] === name)?.["Project Domains"];
  if (existing === undefined) printErr(`Creating the Pages project ${name}`);
  // Without --force, wrangler creates a Worker instead if it detects that a coding agent is calling it.
  const domains = existing ?? (await run("project", "create", name, "--production-branch", BRANCH, "--force"));
  // Cloudflare adds a suffix if another account already uses the name.
  const host = /[\w-]+\.pages\.dev/.exec(domains)?.[0];
  if (!host) throw new CommandError(`Wrangler did not return the URL of the Pages project ${name}.`);

  const dashboard = await builtDashboard();
  const fingerprint = fingerprintFolders([dashboard]);
  const receiptFile = join(folder, "pages.json");
  const uploaded = existing === undefined || readReceipt(receiptFile)?.fingerprint !== fingerprint;
  if (uploaded) {
    printErr("Uploading the dashboard to Pages");
    await run("deploy", dashboard, "--project-name", name, "--branch", BRANCH);
    writeReceipt(receiptFile, { fingerprint });
  }
  return { url: `https://${host}`, uploaded };
}
