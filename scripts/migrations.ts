// Writes the next migration of each store whose Drizzle schema has changed: npm run migrations -- NAME
import { execFileSync } from "node:child_process";

const OUTBOX = "src/storage/outbox-schema.ts";
/** A table's store is told by the name of its file. */
const STORES = {
  ledger: ["src/core/ledger/schema.ts", "src/features/*/ledger-schema.ts"],
  agent: ["src/core/runs/**/schema.ts", "src/core/files/**/schema.ts", "src/features/*/schema.ts", OUTBOX],
  fleet: ["src/core/budget/schema.ts", "src/core/fleet/schema.ts", OUTBOX],
  team: ["src/features/teams/object-schema.ts", OUTBOX],
  notifier: ["src/features/alerts/object-schema.ts", OUTBOX],
};

const [name = "change"] = process.argv.slice(2);
for (const [store, schemas] of Object.entries(STORES)) {
  const driver = store === "ledger" ? [] : ["--driver", "durable-sqlite"];
  const schema = schemas.length > 1 ? `{${schemas.join(",")}}` : schemas.join();
  const options = [
    "--dialect",
    "sqlite",
    ...driver,
    "--schema",
    schema,
    "--out",
    `migrations/${store}`,
    "--name",
    name,
  ];
  execFileSync("drizzle-kit", ["generate", ...options], { stdio: "inherit" });
}
