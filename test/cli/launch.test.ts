import { once } from "node:events";
import { get } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { bundle } from "../../src/cli/dev/bundle.ts";
import { cached } from "../../src/cli/dev/cache.ts";
import { launch } from "../../src/cli/dev/launch.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const PROJECT = {
  "wrangler.toml": `
    name = "probe"
    main = "main.js"
    compatibility_date = "2026-12-01"
    compatibility_flags = ["nodejs_compat"]
    vars = { FROM_CONFIG = "yes" }
    triggers = { crons = ["0 0 1 1 *"] }
    d1_databases = [{ binding = "DB", database_name = "probe", migrations_dir = "sql" }]`,
  ".dev.vars": "STRAY_SECRET=1",
  "main.js": `
    import text from "./note.sql";
    import separator from "./old.cjs";
    const crons = [];
    export default {
      scheduled: ({ cron }) => void crons.push(cron),
      async fetch(request, env) {
        if (request.method === "POST") return Response.json((await env.DB.prepare(await request.text()).raw()).flat());
        const loadedEarly = "lazyWasLoaded" in globalThis;
        const { isWasm } = await import("./lazy.js");
        return Response.json({ bindings: Object.keys(env).sort(), crons, text, separator, loadedEarly, isWasm });
      },
    };`,
  "lazy.js": `
    import wasm from "./empty.wasm";
    globalThis.lazyWasLoaded = true;
    export const isWasm = wasm instanceof WebAssembly.Module;`,
  "old.cjs": 'module.exports = require("path").sep;',
  "empty.wasm": Buffer.from("0061736d01000000", "hex"),
  "note.sql": "SELECT 1;",
  "sql/0000_first.sql": "CREATE TABLE t (n);\r\n--> statement-breakpoint\r\nINSERT INTO t VALUES (1);\r\n-- The end.",
};

async function launchIn(dir, options = {}) {
  const launched = await launch({ state: join(dir, "state"), config: join(dir, "wrangler.toml"), ...options });
  onTestFinished(launched.stop);
  const read = async (init) => (await fetch(launched.url, init)).json();
  return { ...launched, read, query: (body) => read({ method: "POST", body }) };
}

test("a Worker gets its configuration's bindings, text and Wasm modules, lazy imports and its cron", async () => {
  const worker = await launchIn(scratch(PROJECT), { variables: { GIVEN: "yes" } });

  expect(await worker.read()).toMatchObject({
    bindings: ["DB", "FROM_CONFIG", "GIVEN", "HOLDFAST_DNS_URL"],
    text: "SELECT 1;",
    separator: "/",
    loadedEarly: false,
    isWasm: true,
  });
  await expect.poll(async () => (await worker.read()).crons).toEqual(["0 0 1 1 *"]);
});

test("each migration is applied once, and a broken one leaves no trace", async () => {
  const dir = scratch(PROJECT);
  await (await launchIn(dir)).stop();

  writeFiles(dir, {
    "sql/0001_it's.sql": "INSERT INTO t VALUES (2);--> statement-breakpoint\nINSERT INTO nowhere VALUES (3);",
  });
  await expect(launchIn(dir)).rejects.toThrow(/0001_it's\.sql failed, and changed nothing.*nowhere/);

  writeFiles(dir, { "sql/0001_it's.sql": "INSERT INTO t VALUES (4);" });
  const worker = await launchIn(dir);
  expect(await worker.query("SELECT n FROM t")).toEqual([1, 4]);
  expect(await worker.query("SELECT name FROM d1_migrations")).toEqual(["0000_first.sql", "0001_it's.sql"]);
});

test("another entry point and further Workers run in the same workerd", async () => {
  const saying = (word) => `export default { fetch: () => Response.json("${word}"), scheduled() {} };`;
  const dir = scratch({ ...PROJECT, "other.js": saying("other"), "extra.js": saying("extra") });
  const extra = {
    name: "extra",
    compatibilityDate: "2026-12-01",
    compatibilityFlags: ["nodejs_compat"],
    ...(await bundle(join(dir, "extra.js"))),
    unsafeDirectSockets: [{ host: "127.0.0.1" }],
  };
  const worker = await launchIn(dir, { main: join(dir, "other.js"), workers: [extra] });

  expect(await worker.read()).toBe("other");
  expect(await (await fetch(await worker.miniflare.unsafeGetDirectURL("extra"))).json()).toBe("extra");
});

/** `fetch` does not let a caller set `Host`. */
async function statusOf(url, headers = {}) {
  const [response] = await once(get(url, { headers }), "response");
  return response.resume().statusCode;
}

test("of Miniflare's routes only the triggers are served, and only to a program on this machine", async () => {
  const worker = await launchIn(scratch(PROJECT));
  const cron = `${worker.url}/cdn-cgi/local/scheduled`;
  expect(await statusOf(cron)).toBe(200);

  const relayed = [
    { host: "name.tunnel.example" },
    { "x-forwarded-for": "192.0.2.1" },
    { "cf-connecting-ip": "192.0.2.1" },
    { forwarded: "for=192.0.2.1" },
    { origin: "http://localhost:3000" },
    { "sec-fetch-site": "cross-site" },
  ];
  for (const url of [cron, `${worker.url}/cdn-cgi/local/email`])
    for (const headers of relayed) expect(await statusOf(url, headers), JSON.stringify(headers)).toBe(403);
});

test("the objects in R2 cannot be read through the port", async () => {
  const toml = `${PROJECT["wrangler.toml"]}\n[[r2_buckets]]\nbinding = "BLOBS"\nbucket_name = "blobs"\n`;
  const { url, miniflare } = await launchIn(scratch({ ...PROJECT, "wrangler.toml": toml }));
  await (await miniflare.getR2Bucket("BLOBS")).put("note", "private");

  const path = "/cdn-cgi/local/r2/public/blobs/note";
  expect(await (await miniflare.dispatchFetch(`http://localhost${path}`)).text()).toBe("private");
  expect(await statusOf(url + path)).toBe(404);
  expect(await (await fetch(url, { headers: { "mf-original-url": url + path } })).text()).not.toContain("private");
});

test("a Worker that does not build is reported with file and line", async () => {
  const dir = scratch({ "main.js": '\nimport "./missing.js";' });
  await expect(bundle(join(dir, "main.js"))).rejects.toThrow(/main\.js:2:.*missing\.js/);
});

test("a cached value lasts until an input changes, even while it is being made", async () => {
  const dir = scratch({ input: "a" });
  let made = 0;
  const get = (meanwhile = () => {}) =>
    cached(dir, async () => {
      await meanwhile();
      return { value: ++made, inputs: [join(dir, "input")] };
    });

  // An input written just before the making is not trusted, so the first tries may miss.
  await expect.poll(async () => made === (await get())).toBe(true);
  const first = await get();
  writeFiles(dir, { input: "b" });
  const second = await get(() => writeFiles(dir, { input: "c" }));

  expect(second).toBe(first + 1);
  expect(await get()).toBe(first + 2);
});
