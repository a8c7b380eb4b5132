import { cpSync, globSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { ROOT } from "../../src/cli/paths.ts";
import { agentYamlSchema } from "../../src/config/json-schema.ts";
import { agentFormat } from "../../src/worker/compiler.ts";
import { openApiDocument } from "../../src/worker/http/openapi.ts";
import { INTENDED_BREAKS } from "./intended-breaks.ts";
import { commandsNow, migrationsNow, releases } from "./releases.ts";
import { apiBreaks, schemaBreaks } from "./schemas.ts";
import { declareTypes, KEPT, typeBreaks } from "./types.ts";

const asJson = (value) => JSON.parse(JSON.stringify(value));

test.for(releases())("no migration of $version has been edited", ({ json }) => {
  expect(migrationsNow()).toMatchObject(json("migrations.json"));
});

test("the ledger's migrations only add, since the Worker before them goes on using it", () => {
  const statements = globSync(join(ROOT, "migrations/ledger/*.sql")).flatMap((file) =>
    readFileSync(file, "utf8").split("--> statement-breakpoint"),
  );
  expect(statements.length).toBeGreaterThan(0);
  const adds = /^\s*(CREATE (TABLE|(UNIQUE )?INDEX)|DROP INDEX|ALTER TABLE \S+ ADD) /;
  expect(statements.filter((statement) => !adds.test(statement))).toEqual([]);
});

test.for(releases())(
  "the API, agent.yaml and the command differ from $version only where the changelog has an upgrade step",
  async ({ version, json }) => {
    const roots = [json("agent.schema.json"), asJson(agentYamlSchema(agentFormat))];
    const commands = await commandsNow();
    const breaks = [
      ...apiBreaks(json("openapi.json"), asJson(openApiDocument())),
      ...schemaBreaks(...roots, { side: "input", roots, at: "agent.yaml" }),
      ...json("commands.json").filter((use) => !commands.includes(use)),
    ];
    const intended = INTENDED_BREAKS[version] ?? {};
    expect(breaks.sort()).toEqual(Object.keys(intended).sort());
    const changelog = readFileSync(join(ROOT, "CHANGELOG.md"), "utf8");
    for (const step of Object.values(intended)) expect(changelog).toContain(step);
  },
);

test("the exported types fit those of every release, and would not if something were taken from them", async () => {
  const dir = await declareTypes();
  onTestFinished(() => rmSync(dir, { recursive: true }));

  // A release that had more than this checkout has, and in one place less.
  const richer = join(dir, "richer");
  for (const path of KEPT) cpSync(join(dir, "now", path), join(richer, path), { recursive: true });
  for (const [file, from, to] of [
    ["client/api.d.ts", "token: string;", "token: string; proxy?: string;"],
    ["client/client.d.ts", "session(name: string)", "session(name: string | number)"],
    ["compose/index.d.ts", /$/, "export declare function race(): void;"],
    ["contract/events.d.ts", '"run.resumed": {', '"run.resumed": { by: string;'],
    ["testing/index.d.ts", /spent\(.*?Promise<number>;/s, ""],
  ]) {
    const text = readFileSync(join(richer, file), "utf8");
    writeFileSync(join(richer, file), text.replace(from, to));
  }

  const real = releases().map(({ version, path }) => ({ name: version, folder: path("types") }));
  const breaks = await typeBreaks(dir, [...real, { name: "richer", folder: richer }]);
  expect(breaks.filter((line) => !line.startsWith("richer "))).toEqual([]);
  for (const sign of ["ClientOptions.proxy is gone", "session takes less", "compose race", "run.resumed.by is gone"])
    expect(breaks.join("\n")).toContain(sign);
  expect(breaks.join("\n")).not.toContain("spent");
});

const text = z.string();
const status = (...more) => z.enum(["queued", "timed_out", ...more]);

test.for([
  ["input", { a: text }, { a: text, b: text.optional() }, []],
  ["input", { a: z.int().max(5) }, { a: z.number().max(6).nullable() }, []],
  ["input", { a: text }, { a: text, b: text }, [".b: is now required"]],
  ["input", { a: text.optional() }, {}, [".a: is gone"]],
  [
    "input",
    { a: text.max(5).nullable() },
    { a: text.max(4) },
    [".a: maxLength has fallen", ".a: no longer takes null"],
  ],
  ["input", { a: z.array(z.enum(["x", "y"])) }, { a: z.array(z.enum(["x", "z"])) }, [".a[]: no longer takes y"]],
  ["input", { a: text.default("x") }, { a: text.default("y") }, [".a: has another default"]],
  ["output", { a: z.enum(["x"]).nullable() }, { a: z.enum(["x", "y"]), b: text }, []],
  ["output", { a: text, b: text }, { a: text.optional() }, [".b: is gone", ".a: may now be missing"]],
  ["output", { a: text }, { a: text.nullable() }, [".a: may now be null"]],
  ["output", { a: status() }, { a: status("lost") }, [".a: has a new run status"]],
])("a change of schema is judged by its side: %#", ([side, was, is, breaks]) => {
  const roots = [was, is].map((shape) => z.toJSONSchema(z.strictObject(shape), { io: side }));
  expect(schemaBreaks(...roots, { side, roots })).toEqual(breaks);
});

test("a route that is gone, closed to a scope or without a field breaks the API", () => {
  const [was, is] = [asJson(openApiDocument()), asJson(openApiDocument())];
  delete is.paths["/v1/pause"];
  is.paths["/v1/budget"].get.description = "Needs one of the scopes: admin.";
  delete is.components.schemas.Rotation.properties.keys;
  expect(apiBreaks(was, is)).toEqual([
    "GET /v1/budget is closed to read",
    "POST /v1/pause is gone",
    "POST /v1/secrets/rotate 200.keys: is gone",
  ]);
});
