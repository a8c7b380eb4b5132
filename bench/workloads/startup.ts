import { execFile } from "node:child_process";
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { standaloneProject } from "../../src/cli/deploy/project.ts";
import { ROOT } from "../../src/cli/paths.ts";
import { WRANGLER_OFFLINE } from "../../src/cli/wrangler-offline.ts";
import { installPeer } from "../install-peer.ts";
import { figure, median, type Workload } from "../report.ts";

export const startup: Workload = async ({ quick }) => {
  installPeer();
  const starts = quick ? 1 : 5;
  async function medianOf(folder: string) {
    const times: number[] = [];
    while (times.length < starts) times.push(await startupMs(resolve(ROOT, folder)));
    return median(times);
  }

  using deployed = mkdtempDisposableSync(join(tmpdir(), "holdfast-bench-"));
  await standaloneProject("holdfast", deployed.path);
  const figures = {
    floor_ms: await medianOf("bench/floor"),
    peer_ms: await medianOf("bench/peer"),
    holdfast_ms: await medianOf(deployed.path),
    one_module_ms: await medianOf("."),
  };
  return {
    title: "Start-up CPU",
    table: [
      ["In ms", "Floor", "Think", "Holdfast", "Holdfast in one module"],
      [`Median of ${starts}`, ...Object.values(figures).map((ms) => figure(ms))],
    ],
    figures,
  };
};

async function startupMs(cwd: string): Promise<number> {
  using scratch = mkdtempDisposableSync(join(tmpdir(), "holdfast-bench-"));
  const command = [
    join(ROOT, "node_modules/wrangler/bin/wrangler.js"),
    "check",
    "startup",
    `--outfile=${join(scratch.path, "startup.cpuprofile")}`,
  ];
  const { stdout } = await promisify(execFile)(process.execPath, command, {
    cwd,
    env: { ...process.env, ...WRANGLER_OFFLINE },
  });
  const active = /Active: ([\d.]+) ms/.exec(stdout)?.[1];
  if (!active) throw new Error(`wrangler gave no start-up time. It said:\n${stdout}`);
  return Number(active);
}
