import { globSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { unzipSync } from "fflate";
import { expect, onTestFinished, test } from "vitest";
import { pushFolder } from "../../src/cli/push/push-folder.ts";
import { readAll, SECRET } from "../features/backup/world.ts";
import { sign } from "../features/webhooks/sender.ts";
import { createHandle } from "../support/handle.ts";
import { launchHere } from "../support/launch-here.ts";
import { startModelServer } from "../support/model-server.ts";
import { scratch } from "../support/scratch.ts";
import { ENV, releases } from "./releases.ts";

const THIS = join(import.meta.dirname, "../support/production-worker.ts");
const NEXT = join(import.meta.dirname, "next-worker.ts");

async function open(state, main = THIS) {
  const model = await startModelServer();
  onTestFinished(model.close);
  const env = { ...ENV, HOLDFAST_ADMIN_TOKEN: "admin", ANTHROPIC_API_KEY: model.key, ANTHROPIC_BASE_URL: model.url };
  const { url, kill } = await launchHere({ state, main, port: 0, env, log() {} });
  let stopping: Promise<void> | undefined;
  const stop = () => (stopping ??= kill());
  onTestFinished(stop);
  return { ...createHandle({ url, adminToken: "admin", model }), stop };
}

/** Its reads may have gained fields. Then a session goes on, and a secret still checks a webhook. */
async function expectAsItWas(holdfast, { json }) {
  const reads = json("reads.json");
  expect(await readAll(holdfast, Object.keys(reads))).toMatchObject(reads);
  const { body } = await holdfast.http.post("/v1/agents/desk/runs", { input: "And now?", session: "chat" });
  expect(body.status).toBe("succeeded");
  expect(JSON.stringify(holdfast.model.unscripted.calls[0].body)).toContain("Thanks for the quince.");
  const { text, headers } = await sign("github", { action: "closed" }, { keys: [SECRET.value] });
  expect((await holdfast.http.post("/hooks/desk/tickets", text, { headers })).status).toBe(202);
}

test.for(releases())("the state of $version opens, and is as it was", async (release) => {
  const state = scratch(unzipSync(readFileSync(release.path("state.zip"))));
  await expectAsItWas(await open(state), release);
});

test("a push to what 0.1.0 stored replaces the folder's files, and deletes none of the others", async () => {
  const release = releases().find(({ version }) => version === "0.1.0");
  const { client } = await open(scratch(unzipSync(readFileSync(release.path("state.zip")))));
  const dir = scratch({ "agent.yaml": "model: claude-haiku-4-5\n", "memory/INDEX.md": "# Index\n" });
  const pushed = await pushFolder({ client, agent: "desk", dir, prune: true });
  expect(pushed).toMatchObject({ changed: ["agent.yaml"], kept: ["memory/INDEX.md"] });
});

test.for(releases())(
  "the backup of $version restores into a later release, which this one refuses",
  async (release) => {
    const state = join(scratch(), "state");
    const later = await open(state, NEXT);
    expect(await later.cli(["restore", release.path("all.backup")])).toMatchObject({ code: 0 });
    await later.http.post("/v1/resume");
    await expectAsItWas(later, release);
    const { tables } = (await later.http.get("/v1/backup/pages?store=agent/listener")).body;
    expect(tables.find(({ name }) => name === "next_release").rows).toEqual([[1, 1]]);
    await later.stop();

    // A deploy migrates the ledger first.
    for (const file of globSync(join(state, "d1/*/*.sqlite"))) {
      using ledger = new DatabaseSync(file);
      if (ledger.prepare("select 1 from sqlite_master where name = 'd1_migrations'").get())
        ledger.exec("insert into d1_migrations (name) values ('9999_next.sql')");
    }
    const { http, stop } = await open(state);
    for (const reply of [await http.get("/v1/agents/desk"), await http.post("/v1/backup")]) {
      const error = { code: "unavailable", message: expect.stringContaining("from a newer release") };
      expect(reply).toMatchObject({ status: 503, body: { error } });
    }
    expect((await http.get("/v1/runs")).status).toBe(200);
    expect((await http.get("/v1/doctor")).body.items).toContainEqual(
      expect.objectContaining({ check: "migrations", status: "warn" }),
    );
    await stop();
    rmSync(join(state, "d1/migrated.json"));
    await expect(open(state)).rejects.toThrow("This state is from a newer release");
  },
);
