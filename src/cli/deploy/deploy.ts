import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CommandError } from "../command-error.ts";
import { printErr } from "../terminal.ts";
import { deployPages, pagesNameOf } from "./pages.ts";
import { embeddingProject, standaloneProject } from "./project.ts";
import { resourcesOf } from "./resources.ts";
import { deployWorker, dryRun, type Job } from "./worker.ts";
import { runWrangler } from "./wrangler.ts";

export interface DeployOptions {
  name: string;
  config?: string;
  pages?: boolean;
}

/** Lists the resources that a deploy uses, and has wrangler build and check the Worker. Sends nothing. */
export function plan(options: DeployOptions) {
  return withJob(options, async (job) => {
    const { project } = job;
    const { report } = await dryRun(job);
    const pages = options.pages ? pagesNameOf(project) : null;
    return { name: project.name, ...resourcesOf(project), pages, report };
  });
}

export function deploy(options: DeployOptions) {
  return withJob(options, async (job) => {
    // Build first, so that a build failure leaves the account unchanged.
    const { fingerprint } = await dryRun(job);
    const worker = await deployWorker(job, fingerprint);
    const pages = options.pages ? await deployPages(job, worker.folder) : undefined;
    return { name: job.project.name, worker, pages };
  });
}

async function withJob<Result>({ name, config }: DeployOptions, work: (job: Job) => Promise<Result>): Promise<Result> {
  if (process.env.CLOUDFLARE_ENV) {
    throw new CommandError("Wrangler's environments are not supported. Unset CLOUDFLARE_ENV; use --name or --config.");
  }
  using scratch = mkdtempDisposableSync(join(tmpdir(), "holdfast-deploy-"));
  printErr("Building the Worker");
  const project = config ? await embeddingProject(config) : await standaloneProject(name, scratch.path);
  return await work({ project, wrangler: runWrangler, scratch: scratch.path });
}
