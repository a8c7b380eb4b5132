// What a command loads and builds before it starts. No test here measures time.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, matchesGlob, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { build } from "esbuild";
import { describe, expect, onTestFinished, test } from "vitest";
import { COMMANDS } from "../../src/cli/command-list.ts";
import { DASHBOARD_INPUTS } from "../../src/cli/dev/dashboard-build.ts";
import { ROOT } from "../../src/cli/paths.ts";
import { holdfastCommand } from "../support/command.ts";
import { CLEAN_ENV } from "../support/launcher.ts";
import { loadedModules } from "../support/loaded-modules.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const SUMMARIES = Object.values(COMMANDS).flatMap(Object.entries);

describe("loading", () => {
  async function load(...args) {
    const modules = loadedModules();
    const result = await holdfastCommand(args, { env: modules.env, cwd: scratch(), fresh: true });
    const files = modules.urls().map((url) => relative(ROOT, fileURLToPath(url)));
    return {
      ...result,
      files,
      packages: modules.packages(),
      commands: files.filter((file) => /\/commands\//.test(file)),
    };
  }

  test("every module in commands/ is listed", () => {
    const files = readdirSync(join(ROOT, "src/cli/commands"));
    expect(SUMMARIES.map(([name]) => `${name}.ts`).sort()).toEqual(files.sort());
  });

  test("--help lists every command with its summary, and loads none", async () => {
    const { stdout, commands, packages } = await load("--help");

    for (const [name, summary] of SUMMARIES) expect(stdout.replace(/\s+/g, " ")).toContain(` ${name} ${summary} `);
    expect(commands).toEqual([]);
    expect(packages).toEqual(["commander", "eventsource-parser"]);
  });

  test("a command's own help shows its summary, unless its module has a longer description", async () => {
    expect((await holdfastCommand(["logout", "--help"])).stdout).toContain("\nDelete the saved URL and token\n");
    expect((await holdfastCommand(["run", "--help"])).stdout).toContain("Ctrl-C cancels the run");
  });

  test("`run` loads no other command, no schema and nothing of the Worker", async () => {
    const { stderr, commands, files, packages } = await load("run", "hello", "Hi");

    expect(stderr).toContain("HOLDFAST_TOKEN");
    expect(commands).toEqual(["src/cli/commands/run.ts"]);
    expect(packages).toEqual(["commander", "eventsource-parser"]);
    expect(files.filter((file) => /^src\/(?!cli|sdk|contract)/.test(file))).toEqual([]);
  });

  test("a command is found after `--`, and a misspelt one gets a suggestion", async () => {
    expect(await holdfastCommand(["--", "run"])).toMatchObject({ code: 1, stderr: expect.stringContaining("'agent'") });
    expect(await holdfastCommand(["pussh"])).toMatchObject({ code: 1, stderr: expect.stringContaining("push?") });
    expect(await holdfastCommand(["../main"])).toMatchObject({ code: 1, stderr: expect.stringContaining("unknown") });
  });
});

describe("building", () => {
  /** Stands in for Vite. It logs each build, and saves a source during the build if the source asks for that. */
  const VITE = `
    const fs = require("node:fs");
    const outDir = process.argv[process.argv.indexOf("--outDir") + 1];
    const source = fs.readFileSync("dashboard/index.html", "utf8");
    fs.appendFileSync("builds", "dashboard\\n");
    if (source === "changing") fs.writeFileSync("dashboard/index.html", "changed");
    fs.mkdirSync(outDir, { recursive: true });
    setTimeout(() => fs.writeFileSync(outDir + "/index.html", fs.readFileSync("dashboard/index.html")), 200);`;

  /** A copy of the launcher's sources, with a cache of its own. */
  function checkout(files = {}) {
    const dir = scratch({
      "package.json": '{"type": "module"}',
      "node_modules/vite/package.json": "{}",
      "node_modules/vite/bin/vite.js": VITE,
      "dashboard/index.html": "first",
      builds: "",
      ...files,
    });
    for (const folder of ["src/cli", "src/sdk", "src/contract"])
      cpSync(join(ROOT, folder), join(dir, folder), { recursive: true });
    symlinkSync(join(ROOT, "node_modules/eventsource-parser"), join(dir, "node_modules/eventsource-parser"));
    const argsOf = (code) => ["--input-type=module", "--eval", `import fs from "node:fs";${code}`];
    const options = { cwd: dir, env: CLEAN_ENV };
    return {
      dir,
      start: (code) => spawn(process.execPath, argsOf(code), options),
      run: async (code) => (await promisify(execFile)(process.execPath, argsOf(code), options)).stdout.trim(),
      builds: () => readFileSync(join(dir, "builds"), "utf8").split("\n").length - 1,
    };
  }

  const thrice = (run, code) => Promise.all([run(code), run(code), run(code)]);
  const READ_DASHBOARD = `
    import { builtDashboard } from "./src/cli/dev/dashboard-build.ts";
    console.log(fs.readFileSync(await builtDashboard() + "/index.html", "utf8"));`;
  const readCached = (meanwhile) => `
    import { setTimeout as sleep } from "node:timers/promises";
    import { cached } from "./src/cli/dev/cache.ts";
    const make = async () => {
      fs.appendFileSync("builds", "value\\n");
      ${meanwhile};
      return { value: "made", inputs: [] };
    };
    console.log(...new Set(await Promise.all([cached("key", make), cached("key", make)])));`;

  test("callers in several processes make a cached value once", async () => {
    const { run, builds } = checkout();

    expect(await thrice(run, readCached("await sleep(200)"))).toEqual(["made", "made", "made"]);
    expect(builds()).toBe(1);
  });

  test("when the process that builds is killed, one that waits builds", async () => {
    const { start, run, builds } = checkout();
    const builder = start(readCached('console.log("building"); await sleep(600_000)'));
    onTestFinished(() => builder.kill("SIGKILL"));
    await once(builder.stdout, "data");
    const waiter = run(readCached(""));
    builder.kill("SIGKILL");

    expect(await waiter).toBe("made");
    expect(builds()).toBe(2);
  });

  test("a build that fails releases its lock", async () => {
    const code = `
      import { cached } from "./src/cli/dev/cache.ts";
      await cached("key", () => Promise.reject(new Error())).catch(() => {});
      console.log(await cached("key", async () => ({ value: "made", inputs: [] })));`;
    expect(await checkout().run(code)).toBe("made");
  });

  test("where the cache cannot be written, each caller makes the value", async () => {
    const { run, builds } = checkout({ "node_modules/.cache": "a file" });

    expect(await run(readCached(""))).toBe("made");
    expect(builds()).toBe(2);
  });

  test("several processes build the dashboard once, and again after a source changes", async () => {
    const { dir, run, builds } = checkout();
    expect(await thrice(run, READ_DASHBOARD)).toEqual(["first", "first", "first"]);
    expect(builds()).toBe(1);

    writeFiles(dir, { "dashboard/index.html": "second" });
    expect(await run(READ_DASHBOARD)).toBe("second");
    expect(builds()).toBe(2);
  });

  test("a dashboard whose source changed during the build is not kept for the earlier source", async () => {
    const { dir, run } = checkout({ "dashboard/index.html": "changing" });

    expect(await run(READ_DASHBOARD)).toBe("changed");
    expect(readdirSync(join(dir, "node_modules/.cache/holdfast/dashboard"))).toHaveLength(1);
  });

  test("every file that the dashboard imports is an input of its build", async () => {
    const { metafile } = await build({
      absWorkingDir: ROOT,
      entryPoints: ["dashboard/src/main.tsx"],
      bundle: true,
      format: "esm",
      packages: "external",
      loader: { ".css": "empty", ".svg": "empty" },
      write: false,
      metafile: true,
    });
    const isInput = (file) => DASHBOARD_INPUTS.some((glob) => matchesGlob(file, glob));
    expect(Object.keys(metafile.inputs).filter((file) => !isInput(file))).toEqual([]);
  });
});
