/** From the top down. A folder may import itself and the folders below it. */
const LAYERS = ["worker", "features", "core", "config", "models", "storage", "contract"];

const inFolders = (...folders) => `^src/(${folders.join("|")})/`;
const ENTRY = "^src/index\\.ts$";

const rule = (name, from, to) => ({ name, severity: "error", from, to });

export default {
  forbidden: [
    rule("no-cycle", {}, { circular: true }),
    { ...rule("no-cycle-between-features", { path: "^src/features/[^/]+$" }, { circular: true }), scope: "folder" },
    rule("every-import-resolves", {}, { couldNotResolve: true, pathNot: "^cloudflare:" }),
    rule(
      "only-declared-dependencies",
      {},
      { dependencyTypes: ["npm-no-pkg", "npm-unknown"], dependencyTypesNot: ["type-only"] },
    ),
    rule(
      "production-imports-no-dev-dependency",
      { path: "^(src|dashboard/src)/" },
      { dependencyTypes: ["npm-dev"], dependencyTypesNot: ["type-only"] },
    ),

    ...LAYERS.map((layer, depth) =>
      rule(
        "imports-point-down",
        { path: inFolders(layer) },
        { path: "^src/", pathNot: inFolders(...LAYERS.slice(depth)) },
      ),
    ),
    rule("every-folder-has-a-layer", { path: "^src/", pathNot: [ENTRY, inFolders(...LAYERS, "cli", "sdk")] }, {}),
    rule("entry-imports-only-the-worker", { path: ENTRY }, { pathNot: inFolders("worker") }),
    rule(
      "only-the-worker-touches-the-platform",
      { path: "^src/", pathNot: inFolders("worker") },
      { path: ["^cloudflare:", "^migrations/.*\\.js$"] },
    ),
    rule(
      "core-has-one-public-module",
      { path: "^src/", pathNot: inFolders("core") },
      { path: inFolders("core"), pathNot: "^src/core/index\\.ts$" },
    ),
    rule(
      "features-import-only-each-others-index",
      { path: "^src/features/([^/]+)/" },
      { path: inFolders("features"), pathNot: ["^src/features/$1/", "^src/features/[^/]+/index\\.ts$"] },
    ),
    rule(
      "features-are-registered-in-one-list",
      { path: inFolders("worker"), pathNot: "^src/worker/features\\.ts$" },
      { path: inFolders("features") },
    ),

    rule(
      "client-imports-only-the-contract",
      { path: inFolders("sdk/client") },
      { path: "^src/", pathNot: inFolders("sdk/client", "contract") },
    ),
    rule(
      "client-runs-anywhere-without-zod",
      { path: inFolders("sdk/client") },
      {
        pathNot: [
          inFolders("sdk/client"),
          "^src/contract/(errors|append-only-text|limits|standard-schema)\\.ts$",
          "node_modules/eventsource-parser/",
        ],
        dependencyTypesNot: ["type-only"],
      },
    ),
    rule("compose-imports-only-the-client", { path: inFolders("sdk/compose") }, { pathNot: inFolders("sdk") }),
    rule("text-merge-runs-anywhere", { path: "^src/config/text/merge\\.ts$" }, { path: "^src/" }),
    rule(
      "dashboard-imports-only-the-client",
      { path: "^dashboard/src/" },
      { path: "^src/", pathNot: [inFolders("sdk/client", "contract"), "^src/config/text/merge\\.ts$"] },
    ),
    rule(
      "dashboard-takes-only-types-from-the-contract",
      { path: "^dashboard/src/" },
      {
        path: inFolders("contract"),
        pathNot: "^src/contract/(errors|limits|presets)\\.ts$",
        dependencyTypesNot: ["type-only"],
      },
    ),
    // The command compiles an agent's folder with the Worker's own features, and shares file formats with some of them.
    rule(
      "cli-reaches-the-worker-only-over-http",
      { path: inFolders("cli") },
      {
        path: "^src/",
        pathNot: [inFolders("cli", "sdk", "contract", "config", "features"), "^src/worker/compiler\\.ts$"],
      },
    ),
  ],
  options: {
    doNotFollow: { path: ["node_modules", "^migrations/"] },
    // Counts the imports of types too.
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ["exports"],
      conditionNames: ["workerd", "import", "require", "node", "default"],
    },
  },
};
