import { execFile } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { ROOT } from "../../src/cli/paths.ts";
import { createClient } from "../../src/sdk/client/index.ts";
import { FEATURES } from "../../src/worker/features.ts";
import { docExamples } from "../support/doc-examples.ts";
import { startHoldfast, turns } from "../support/holdfast.ts";

const FOLDERS = readdirSync(join(ROOT, "src/features"));

function edit(file, change) {
  writeFileSync(file, change(readFileSync(file, "utf8")));
}

/** A copy of the Worker, after `change` has been made to its `src`, with its type errors. */
async function changedWorker(change) {
  mkdirSync(join(ROOT, "node_modules/.cache"), { recursive: true });
  const dir = mkdtempSync(join(ROOT, "node_modules/.cache/features-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  cpSync(join(ROOT, "src"), join(dir, "src"), { recursive: true });
  for (const name of ["migrations", "package.json"]) symlinkSync(join(ROOT, name), join(dir, name));
  change(join(dir, "src"));

  const project = { extends: join(ROOT, "tsconfig.json"), include: ["src/index.ts", "src/**/*.d.ts"], exclude: [] };
  writeFileSync(join(dir, "tsconfig.json"), JSON.stringify(project));
  const tsc = [join(ROOT, "node_modules/typescript/bin/tsc"), "-p", dir];
  const { stdout } = await promisify(execFile)(process.execPath, tsc).catch((failure) => failure);
  return { errors: stdout, main: join(dir, "src/index.ts") };
}

const withoutLines = (pattern) => (text) => text.replace(new RegExp(`^.*(${pattern}).*\n`, "gm"), "");

test("every folder in src/features is registered once", async () => {
  const modules = await Promise.all(FOLDERS.map((name) => import(`../../src/features/${name}/index.ts`)));
  expect(modules.map((exports) => Object.values(exports).filter((one) => FEATURES.includes(one)).length)).toEqual(
    FOLDERS.map(() => 1),
  );
  expect(FEATURES).toHaveLength(FOLDERS.length);
});

test.for(["email", "evals", "teams"])("the Worker compiles without %s", async (name) => {
  const { errors } = await changedWorker((src) => {
    rmSync(join(src, "features", name), { recursive: true });
    edit(join(src, "worker/features.ts"), withoutLines(`\\b${name}\\b`));
    if (!existsSync(join(src, `contract/${name}.ts`))) return;
    rmSync(join(src, `contract/${name}.ts`));
    edit(join(src, "contract/routes.ts"), withoutLines(`${name.slice(0, -1)}Endpoints`));
    if (name === "teams")
      edit(join(src, "contract/feed.ts"), (text) =>
        withoutLines("import.*TeamEvent")(text).replace("TeamEvent", "never"),
      );
  });
  expect(errors).toBe("");
});

test("the Worker compiles with no feature at all", async () => {
  const { errors } = await changedWorker((src) => {
    rmSync(join(src, "features"), { recursive: true });
    edit(join(src, "worker/features.ts"), withoutLines("/features/|^  \\w+,$"));
  });
  expect(errors).toBe("");
});

test("the feature that CONTRIBUTING.md builds needs one folder and one entry, and its key, tool and trigger work", async () => {
  const { errors, main } = await changedWorker((src) => {
    for (const code of docExamples("../CONTRIBUTING.md", "ts")) {
      const file = join(src, /^\/\/ src\/(.*)/.exec(code)[1]);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, code);
    }
    edit(
      join(src, "worker/features.ts"),
      (text) => `import { pings } from "../features/pings/index.ts";\n${text.replace("= [", "= [pings,")}`,
    );
  });
  expect(errors).toBe("");

  const holdfast = await startHoldfast({ worker: relative(join(ROOT, "test/support"), main) });
  const agent = await holdfast.agent(
    { pings: { every_s: 1 }, tools: ["next_ping"] },
    turns({ calls: [{ name: "next_ping", input: {} }] }, "Here."),
  );
  const pinged = () => holdfast.list(`/v1/runs?agent=${agent.name}&trigger=ping&status=succeeded`);
  await expect.poll(pinged).not.toEqual([]);
  const [run] = await pinged();
  expect((await holdfast.read(run)).tool_calls).toMatchObject([
    { status: "ok", output: expect.stringMatching(/^20\d\d-/) },
  ]);

  const { token } = await holdfast.token(["write"]);
  const files = { "agent.yaml": "model: a/b\npings: {every_s: 9, deliver: {url: 'https://example.com', secret: KEY}}" };
  const commit = createClient({ url: holdfast.url, token }).request("POST /v1/agents/{agent}/commits", {
    params: { agent: agent.name },
    body: { files },
  });
  await expect(commit).rejects.toMatchObject({ code: "forbidden" });
});
