// The tarball of `npm run pack:client`.
import { execFile } from "node:child_process";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { ROOT } from "../../src/cli/paths.ts";
import { sharedHoldfast } from "../support/holdfast.ts";
import { writeFiles } from "../support/scratch.ts";
import { installedPackages } from "./installed.ts";
import { useEmptyProject } from "./project.ts";

const holdfast = await sharedHoldfast();
const { home, folder, env, succeed, install } = useEmptyProject();
const installed = (path) => readFileSync(join(folder, "node_modules/holdfast-client", path), "utf8");

beforeAll(async () => {
  await promisify(execFile)("npm", ["run", "pack:client", "--", "--pack-destination", home], { cwd: ROOT, env });
  const { name, dependencies } = JSON.parse(readFileSync(join(ROOT, "dist/client/package.json"), "utf8"));
  await install({ name, resolved: `file:../${name}-${manifest.version}.tgz`, lent: Object.keys(dependencies) });
}, 600_000);

test("it brings four packages, none with an install script, and the notice of what it bundles", () => {
  const { dependencies, optionalDependencies, scripts, bin } = JSON.parse(installed("package.json"));
  const packages = [...installedPackages(Object.keys({ ...dependencies, ...optionalDependencies }))];

  expect(packages.map(([path]) => path.replace("node_modules/", "")).sort()).toEqual([
    "@standard-schema/spec",
    "eventsource-parser",
    "ws",
    "zod",
  ]);
  expect(packages.filter(([, { hasInstallScript }]) => hasInstallScript)).toEqual([]);
  expect([scripts, bin]).toEqual([undefined, undefined]);
  expect(installed("dist/NOTICES.txt")).toContain("\neventsource-parser ");
});

test("its build for browsers and Workers imports nothing else", () => {
  const files = globSync("dist/web/*.js", { cwd: join(folder, "node_modules/holdfast-client") });

  expect(files).toContain("dist/web/client.js");
  for (const file of files) expect(installed(file)).not.toMatch(/^(import|}).* "[^.].*";$/m);
});

test("a program type-checks against it, and runs against Holdfast", async () => {
  const agent = await holdfast.agent({}, "Hello.");
  const compilerOptions = { strict: true, module: "nodenext", target: "es2022", types: [], skipLibCheck: false };
  writeFiles(folder, {
    "tsconfig.json": JSON.stringify({ compilerOptions, files: ["main.ts", "readme.ts"] }),
    "readme.ts": /```ts\n(.*?)```/s.exec(installed("README.md"))[1],
    "main.ts": `
      import { ApiError, createClient, type Run } from "holdfast-client";
      import { ask, sequence } from "holdfast-client/compose";

      const client = createClient(${JSON.stringify({ url: holdfast.url, token: holdfast.adminToken })});
      const agent = client.agent("${agent.name}");
      const run: Run = await agent.run("Hi");
      const length: number = await sequence(ask(agent), (text) => text.length)("Hi");
      const missing = await client.request("GET /v1/agents/{agent}", { params: { agent: "missing" } }).catch((e) => e);
      console.log(run.status, run.output, length, missing instanceof ApiError && missing.code);

      export function mistakes() {
        // @ts-expect-error A run has no such status.
        run.status = "done";
        // @ts-expect-error There is no such route.
        return client.request("GET /v1/nothing");
      }`,
  });
  await succeed(`"${process.execPath}" "${join(ROOT, "node_modules/typescript/bin/tsc")}" -p .`);

  expect(await succeed("node main.js")).toBe("succeeded Hello. 6 not_found\n");
});
