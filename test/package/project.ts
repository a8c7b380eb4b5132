// A user's project outside the checkout, with Holdfast installed in it and used with the Node that npm itself runs on.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { EXTERNAL } from "../../scripts/build/bundles.ts";
import { ROOT } from "../../src/cli/paths.ts";
import { CLEAN_ENV } from "../support/launcher.ts";
import { writeFiles } from "../support/scratch.ts";
import { installedPackages } from "./installed.ts";

/** `npm run test:install` has npm fetch every dependency. That takes minutes, so otherwise the checkout lends them. */
export const BORROWS = import.meta.env.MODE !== "fetching";

const run = promisify(execFile);
/** Without the folders that npm put first, so `node` is the machine's. */
const PATH = process.env.PATH.split(delimiter)
  .filter((folder) => !folder.includes("node_modules"))
  .join(delimiter);

const SOURCES = { tarball: packTarball, git: commitCheckout };

/** An empty project, which is deleted after the file's tests. */
export function useEmptyProject() {
  const home = mkdtempSync(join(tmpdir(), "holdfast-install-"));
  const folder = join(home, "project");
  const env = { ...CLEAN_ENV, PATH, HOME: home, XDG_CONFIG_HOME: home, npm_config_offline: "true" };
  afterAll(() => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));

  /** npx takes a second to start, so only `dev` goes through it. */
  async function succeed(line) {
    const command = line.replace("npx holdfast", "node_modules/.bin/holdfast");
    const { code = 0, stdout, stderr } = await run("sh", ["-c", command], { cwd: folder, env }).catch((error) => error);
    expect(code, `${line}\n${stdout}${stderr}`).toBe(Number(/# exits with (\d+)/.exec(line)?.[1] ?? 0));
    return stdout + stderr;
  }

  /** `lent` names the dependencies that it borrows, and so the only ones that the package can load. */
  async function install({ name, bin, resolved, lent }) {
    if (!BORROWS) return installWhole({ folder, resolved });
    await Promise.all([lendDependencies(home, lent), installAlone({ folder, env, name, bin, resolved })]);
  }

  return { home, folder, env, succeed, install };
}

/** Installs Holdfast before the file's tests, and starts `npx holdfast dev`, whose `dev` and `url` it then has. */
export function useProject(source: keyof typeof SOURCES) {
  const { home, folder, env, succeed, install } = useEmptyProject();
  const project = { folder, succeed, dev: undefined, url: "" };

  beforeAll(async () => {
    const resolved = await SOURCES[source]({ home, env });
    await install({ name: manifest.name, bin: manifest.bin, resolved, lent: EXTERNAL });

    const args = ["holdfast", "dev", "--port", "0", "--state", "../state", "--json"];
    const dev = spawn("npx", args, { cwd: folder, env, detached: true });
    project.dev = dev;
    const complaints = text(dev.stderr);
    const [line] = await Promise.race([once(createInterface(dev.stdout), "line"), complaints.then((all) => [all])]);
    expect(line).toMatch(/^{"url"/);
    project.url = JSON.parse(line).url;
  }, 600_000);

  afterAll(() => {
    // Its output stays open as long as any process of its group lives.
    if (project.dev?.stdout.readable) process.kill(-project.dev.pid, "SIGKILL");
  });

  return project;
}

async function packTarball({ home, env }) {
  await run("npm", ["pack", "--pack-destination", home], { cwd: ROOT, env });
  return `file:../holdfast-${manifest.version}.tgz`;
}

/** A repository of the checkout's files as they are, committed or not. */
async function commitCheckout({ home, env }) {
  const repository = join(home, "holdfast.git");
  const git = (...args) => run("git", ["--git-dir", repository, ...args], { cwd: ROOT, env });
  await git("init", "--bare");
  await git("--work-tree", ROOT, "add", "--all");
  await git("--work-tree", ROOT, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "All");
  if (BORROWS) lendBuildTools(home);
  return `git+file://${repository}#${(await git("rev-parse", "HEAD")).stdout.trim()}`;
}

/** npm installs the build's tools in its clone. This hook puts them there first, so it finds nothing to fetch. */
function lendBuildTools(home) {
  const packages = `"${ROOT}"/node_modules/* "${ROOT}"/node_modules/.bin`;
  writeFiles(home, {
    ".gitconfig": `[core]\nhooksPath = ${join(home, "hooks")}\n`,
    "hooks/post-checkout": `#!/bin/sh
      [ -d node_modules ] && exit
      mkdir node_modules
      cp -Pal ${packages} node_modules || cp -Paf ${packages} node_modules`,
  });
  chmodSync(join(home, "hooks/post-checkout"), 0o755);
}

/** In the folder above the project, where Node finds them too. */
async function lendDependencies(home, names) {
  const folders = [...installedPackages(names).keys()].filter(
    (folder) => folder.lastIndexOf("node_modules") === 0 && existsSync(join(ROOT, folder)),
  );
  for (const [parent, group] of Map.groupBy(folders, (folder) => join(home, dirname(folder)))) {
    mkdirSync(parent, { recursive: true });
    const copy = (flags) => run("cp", [flags, ...group, parent], { cwd: ROOT });
    await copy("-Rl").catch(() => copy("-Rf"));
  }
}

async function installAlone({ folder, env, name, bin, resolved }) {
  const { version } = manifest;
  const root = { type: "module", dependencies: { [name]: resolved } };
  const packages = { "": root, [`node_modules/${name}`]: { version, resolved, bin } };
  writeFiles(folder, {
    "package.json": JSON.stringify(root),
    "package-lock.json": JSON.stringify({ lockfileVersion: 3, packages }),
  });
  await run("npm", ["ci"], { cwd: folder, env });
}

/** With the developer's own environment, which says where the registry is. */
async function installWhole({ folder, resolved }) {
  const own = Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache)$)/.test(name));
  writeFiles(folder, { "package.json": JSON.stringify({ type: "module" }) });
  await run("npm", ["install", resolved], { cwd: folder, env: { ...Object.fromEntries(own), PATH } });
}
