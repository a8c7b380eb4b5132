/** `npm run snapshot`: keeps what later releases must go on reading and offering, under the version in package.json. */
import { cpSync, globSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { zipSync } from "fflate";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { furnish, readAll } from "../features/backup/world.ts";
import { startFaultyHoldfast } from "../support/holdfast.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { commandsNow, ENV, migrationsNow, RELEASES_DIR } from "./releases.ts";
import { declareTypes, KEPT } from "./types.ts";

/** The state is made in the far future, so that nothing in it has come due or lapsed when a test opens it. */
const TIME = "2099-06-15T10:00:00Z";

/** The folder, with each database's log folded in. */
function zipOf(state) {
  for (const file of globSync(join(state, "**/*.sqlite"))) {
    using database = new DatabaseSync(file);
    database.exec("pragma wal_checkpoint(truncate)");
  }
  const paths = globSync("*/**", { cwd: state }).filter((path) => statSync(join(state, path)).isFile());
  const kept = paths.filter((path) => !/-(shm|wal)$/.test(path)).sort();
  return zipSync(Object.fromEntries(kept.map((path) => [path, readFileSync(join(state, path))])), { level: 9 });
}

test(`the snapshot of ${manifest.version} is written`, async () => {
  const draft = scratch();
  const holdfast = await startFaultyHoldfast({ env: ENV });
  await holdfast.setClock(TIME);
  const { paths } = await furnish(holdfast);
  expect(await holdfast.cli(["backup", join(draft, "all.backup")])).toMatchObject({ code: 0 });
  const documents = {
    "reads.json": await readAll(holdfast, paths),
    "openapi.json": (await holdfast.http.get("/openapi.json")).body,
    "agent.schema.json": (await holdfast.http.get("/agent.schema.json")).body,
    "commands.json": await commandsNow(),
    "migrations.json": migrationsNow(),
  };
  await holdfast.kill();

  for (const [name, value] of Object.entries(documents)) writeFiles(draft, { [name]: `${JSON.stringify(value)}\n` });
  writeFiles(draft, { "state.zip": zipOf(holdfast.state) });
  const types = await declareTypes();
  for (const path of KEPT) cpSync(join(types, "now", path), join(draft, "types", path), { recursive: true });
  rmSync(types, { recursive: true });

  const folder = join(RELEASES_DIR, manifest.version);
  rmSync(folder, { recursive: true, force: true });
  cpSync(draft, folder, { recursive: true });
});
