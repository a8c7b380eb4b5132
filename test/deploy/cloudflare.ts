/**
 * A stand-in on loopback for as much of Cloudflare's API as wrangler uses in a deploy, written from wrangler's source.
 * Under /worker it also plays the deployed Worker, as far as a deploy talks to that.
 */
import { randomUUID } from "node:crypto";
import { DatabaseSync } from "node:sqlite";
import { buffer } from "node:stream/consumers";
import { Hono } from "hono";
import { onTestFinished } from "vitest";
import { listen } from "../support/loopback.ts";

const ok = (result) => Response.json({ success: true, errors: [], messages: [], result });
const refuse = (status, code, message) => Response.json({ success: false, errors: [{ code, message }] }, { status });
const jwt = `x.${btoa(JSON.stringify({ exp: 4_000_000_000 }))}.x`;

export async function startCloudflare() {
  const account = { databases: [], buckets: [], queues: [], pages: [], worker: undefined, allowedOrigins: [] };
  /** Every request that was not a read, as "METHOD /path". */
  const writes = [];
  /** Requests that match are refused, as for a token that lacks a permission. */
  const cloudflare = { account, writes, refusing: undefined };

  const app = new Hono()
    .route("/accounts/the-account", storage(account))
    .route("/accounts/the-account/workers", workers(account))
    .route("/", pages(account))
    .route("/worker/v1", deployed(account))
    .notFound(({ req }) => refuse(400, 7003, `The stand-in has no ${req.method} ${req.path}`));

  const server = await listen(async (request, response) => {
    const { method, headers, url } = request;
    const line = `${method} ${url.replace("/accounts/the-account", "").split("?")[0]}`;
    const body = method === "GET" ? undefined : await buffer(request);
    if (body) writes.push(line);
    const reply = cloudflare.refusing?.test(line)
      ? refuse(403, 9109, "Unauthorized to access requested resource")
      : await app.request(url, { method, headers, body });
    response.writeHead(reply.status, { "content-type": "application/json" }).end(await reply.text());
  });
  onTestFinished(server.close);

  const env = {
    CLOUDFLARE_API_BASE_URL: server.url,
    CLOUDFLARE_API_TOKEN: "for-the-stand-in",
    CLOUDFLARE_ACCOUNT_ID: "the-account",
  };
  return Object.assign(cloudflare, { env, workerUrl: `${server.url}/worker` });
}

function storage({ databases, buckets, queues }) {
  const database = (key) => databases.find(({ name, uuid }) => [name, uuid].includes(key));
  const queue = (id) => queues.find(({ queue_id }) => queue_id === id);
  const added = (list, item) => ok(list[list.push(item) - 1]);

  return new Hono()
    .get("/d1/database", () => ok(databases))
    .post("/d1/database", async ({ req }) =>
      added(databases, { ...(await req.json()), uuid: randomUUID(), sqlite: new DatabaseSync(":memory:") }),
    )
    .get("/d1/database/:key", ({ req }) => {
      const found = database(req.param("key"));
      return found ? ok(found) : refuse(404, 7404, "No such database");
    })
    .post("/d1/database/:key/query", async ({ req }) => {
      const [{ sqlite }, { sql }] = [database(req.param("key")), await req.json()];
      const results = /^\s*SELECT/.test(sql) ? sqlite.prepare(sql).all() : (sqlite.exec(sql) ?? []);
      return ok([{ success: true, results, meta: { duration: 0 } }]);
    })
    .get("/r2/buckets", () => ok({ buckets }))
    .post("/r2/buckets", async ({ req }) => added(buckets, await req.json()))
    .get("/r2/buckets/:name", ({ req }) =>
      buckets.some(({ name }) => name === req.param("name")) ? ok({}) : refuse(404, 10006, "No such bucket"),
    )
    .get("/queues", ({ req }) =>
      ok(queues.filter(({ queue_name }) => req.queries("name")?.includes(queue_name) ?? true)),
    )
    .post("/queues", async ({ req }) =>
      added(queues, { ...(await req.json()), queue_id: randomUUID(), producers: [], consumers: [] }),
    )
    .post("/queues/:id/consumers", async ({ req }) => {
      const consumer = await req.json();
      return added(queue(req.param("id")).consumers, { ...consumer, script: consumer.script_name, consumer_id: "c" });
    })
    .put("/queues/:id/consumers/c", () => ok({}));
}

function workers(account) {
  const ifDeployed = (read) => () => (account.worker ? ok(read(account.worker)) : refuse(404, 10007, "No such Worker"));

  async function upload({ req }) {
    const form = await req.formData();
    const { bindings, migrations, main_module, keep_bindings } = JSON.parse(form.get("metadata"));
    const sent = bindings.filter(({ type }) => type === "secret_text").map(({ name, text }) => [name, text]);
    const kept = keep_bindings?.includes("secret_text") ? account.worker?.secrets : {};
    const version = randomUUID();
    account.worker = {
      ...account.worker,
      version,
      bindings,
      migration_tag: migrations?.new_tag ?? account.worker?.migration_tag,
      main: main_module,
      modules: [...form.keys()].filter((name) => name !== "metadata"),
      secrets: { ...kept, ...Object.fromEntries(sent) },
      tablesAtUpload: account.databases.map(
        ({ sqlite }) => sqlite.prepare("SELECT count(*) AS n FROM sqlite_schema WHERE type = 'table'").get().n,
      ),
    };
    return ok({ id: version, deployment_id: version, resources: { script: {} } });
  }

  const deployments = ({ version }) => ({
    deployments: [{ id: version, versions: [{ version_id: version, percentage: 100 }] }],
  });
  const script = ({ migration_tag }) => ({ tag: "t", last_deployed_from: "wrangler", migration_tag });
  const names = ({ secrets }) => Object.keys(secrets).map((name) => ({ name, type: "secret_text" }));

  return new Hono()
    .get("/subdomain", () => ok({ subdomain: "example" }))
    .get("/workers/:name", () => ok({ subdomain: { enabled: true, previews_enabled: true } }))
    .get("/scripts", () => ok(account.worker ? [{ id: account.worker.name, ...script(account.worker) }] : []))
    .get(
      "/services/:name",
      ifDeployed((worker) => ({ default_environment: { script: script(worker) } })),
    )
    .get("/scripts/:name/secrets", ifDeployed(names))
    .get(
      "/scripts/:name/settings",
      ifDeployed(() => ({ bindings: [] })),
    )
    .get("/scripts/:name/deployments", ifDeployed(deployments))
    .post("/scripts/:name/assets-upload-session", () => ok({ jwt, buckets: [] }))
    .put("/scripts/:name", async (context) => {
      const reply = await upload(context);
      account.worker.name = context.req.param("name");
      return reply;
    })
    .post("/scripts/:name/versions", upload)
    .on(["POST", "PATCH"], ["/scripts/:name/deployments", "/scripts/:name/script-settings"], () => ok({}))
    .on(["GET", "POST"], "/scripts/:name/subdomain", () => ok({ enabled: true, previews_enabled: true }))
    .put("/scripts/:name/schedules", async ({ req }) => {
      account.worker.crons = await req.json();
      return ok({});
    });
}

function pages({ pages: projects }) {
  const project = ({ req }) => projects.find(({ name }) => name === req.param("name"));
  const deployment = { id: "d", url: "https://d.example", latest_stage: { name: "deploy", status: "success" } };

  return new Hono()
    .post("/pages/assets/:step{check-missing|upsert-hashes}", () => ok([]))
    .basePath("/accounts/the-account/pages/projects")
    .get("/", () => ok(projects))
    .post("/", async ({ req }) => {
      const body = await req.json();
      const subdomain = `${body.name}-x1.pages.dev`;
      return ok(projects[projects.push({ ...body, subdomain, domains: [subdomain], created_on: new Date() }) - 1]);
    })
    .get("/:name", (context) => (project(context) ? ok(project(context)) : refuse(404, 8000007, "No such project")))
    .get("/:name/upload-token", () => ok({ jwt }))
    .post("/:name/deployments", async (context) => {
      project(context).files = Object.keys(JSON.parse((await context.req.formData()).get("manifest")));
      return ok(deployment);
    })
    .get("/:name/deployments/d", () => ok(deployment));
}

function deployed(account) {
  const finding = { agent: null, check: "keys", status: "pass", message: "The stand-in is well.", remedy: null };

  return new Hono()
    .use(({ req }, next) =>
      req.header("authorization") === `Bearer ${account.worker.secrets.HOLDFAST_ADMIN_TOKEN}`
        ? next()
        : Response.json({ error: { code: "unauthorized", message: "Not the token." } }, { status: 401 }),
    )
    .get("/me", () => Response.json({}))
    .get("/doctor", () => Response.json({ items: [finding], next_cursor: null }))
    .get("/settings", () => Response.json({ allowed_origins: account.allowedOrigins }))
    .patch("/settings", async ({ req }) => {
      account.allowedOrigins = (await req.json()).allowed_origins;
      return Response.json({});
    });
}
