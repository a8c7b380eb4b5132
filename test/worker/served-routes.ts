import { createRequire } from "node:module";
import { join } from "node:path";
import { build } from "esbuild";

const PLATFORM = "export class DurableObject {}; export class RpcTarget {}; export class EmailMessage {}";

/** Node has no `cloudflare:` modules, and listing routes calls nothing in them. */
const outsideWorkerd = {
  name: "outside-workerd",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^cloudflare:/ }, ({ path }) => ({ path, namespace: "platform" }));
    onLoad({ filter: /./, namespace: "platform" }, () => ({ contents: PLATFORM }));
  },
};

/** "METHOD /path" for each handler in the Worker's router, however it got there. */
export async function servedRoutes() {
  const { outputFiles } = await build({
    entryPoints: [join(import.meta.dirname, "../../src/worker/http/app.ts")],
    bundle: true,
    write: false,
    platform: "node",
    packages: "external",
    loader: { ".sql": "empty", ".wasm": "empty" },
    plugins: [outsideWorkerd],
  });
  const module = { exports: {} };
  new Function("module", "require", outputFiles[0].text)(module, createRequire(import.meta.url));
  return module.exports
    .createApp("")
    .routes.filter(({ method }) => method !== "ALL")
    .map(({ method, path }) => `${method} ${path.replace(/:(\w+)(\{.+\})?/g, "{$1}")}`);
}
