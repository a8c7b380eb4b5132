import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CommandError } from "../command-error.ts";
import { readTextIfPresent, writeAtomically } from "../files.ts";
import type { Database, WorkerConfig } from "./config.ts";
import { startWorkerd } from "./workerd.ts";

/** Runs the statements in a request as one transaction, and returns the rows of the last. */
const BATCH_WORKER = `export default {
  async fetch(request, env) {
    const { binding, statements } = await request.json();
    return env[binding].batch(statements.map((sql) => env[binding].prepare(sql))).then(
      (replies) => Response.json(replies.at(-1).results),
      (error) => new Response(error.message, { status: 500 }),
    );
  },
};`;

/**
 * Applies the pending D1 migrations, each atomically, and records them where wrangler does. Uses a separate workerd, so
 * that no request or alarm sees an old schema.
 */
export async function migrate({ config, state }: { config: WorkerConfig; state: string }): Promise<void> {
  const { databases, options } = config;
  // The marker only saves starting workerd. It is stored with the databases, so it is deleted or restored with them.
  const markerFile = join(state, "d1", "migrated.json");
  const marker = JSON.stringify([options.d1Databases, databases.map(migrationsOf)]);
  if (databases.length === 0 || readTextIfPresent(markerFile) === marker) return;

  const { compatibilityDate, d1Databases } = options;
  const workers = [{ modules: true, script: BATCH_WORKER, compatibilityDate, d1Databases }];
  const { url, miniflare } = await startWorkerd(workers, { state });
  try {
    for (const database of databases) await applyPending(url, database);
  } finally {
    await miniflare.dispose();
  }
  writeAtomically(markerFile, marker);
}

function migrationsOf({ migrationsDir }: Database): string[] {
  const names = existsSync(migrationsDir) ? readdirSync(migrationsDir) : [];
  return names.filter((name) => name.endsWith(".sql")).sort();
}

async function applyPending(url: string, database: Database): Promise<void> {
  const { binding, migrationsDir } = database;
  const table = `"${database.migrationsTable.replaceAll('"', '""')}"`;

  async function batch(subject: string, statements: string[]): Promise<{ name: string }[]> {
    const response = await fetch(url, { method: "POST", body: JSON.stringify({ binding, statements }) });
    const text = await response.text();
    if (!response.ok) throw new CommandError(`${subject} failed, and changed nothing: ${text}`);
    return JSON.parse(text);
  }

  const applied = await batch(`Reading the migrations of ${binding}`, [
    `CREATE TABLE IF NOT EXISTS ${table} (
      id INTEGER PRIMARY KEY AUTOINCREMENT,
      name TEXT UNIQUE,
      applied_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL
    )`,
    `SELECT name FROM ${table}`,
  ]);

  const unknown = applied.find(({ name }) => !migrationsOf(database).includes(name));
  if (unknown) {
    throw new CommandError(
      `This state is from a newer release: ${binding} has had the migration ${unknown.name}, which this one lacks. Nothing was changed. Run the newer release, or use another --state.`,
    );
  }

  for (const name of migrationsOf(database)) {
    if (applied.some((row) => row.name === name)) continue;
    const file = join(migrationsDir, name);
    const statements = readFileSync(file, "utf8").split("--> statement-breakpoint").map(stripTrailingComments);
    const record = `INSERT INTO ${table} (name) VALUES ('${name.replaceAll("'", "''")}')`;
    await batch(`The migration ${file}`, [...statements.filter((sql) => sql !== ""), record]);
  }
}

/** D1 refuses a comment that no statement follows. */
function stripTrailingComments(sql: string): string {
  const lines = sql.split("\n");
  return lines.slice(0, lines.findLastIndex((line) => !/^\s*(--|$)/.test(line)) + 1).join("\n");
}
