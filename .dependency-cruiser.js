/** From the top down. A folder may import its own layer and those below it, as long as no cycle comes of it. */
const LAYERS = [
  ["embed"],
  ["api"],
  ["objects"],
  ["backup"],
  [
    "agents",
    "folders",
    "sessions",
    "retention",
    "memory",
    "triggers",
    "goals",
    "teams",
    "learning",
    "evals",
    "doctor",
    "model-check",
    "documents",
    "alerts",
    "traces",
    "runners",
    "feed",
  ],
  ["runs"],
  ["tools", "fleet", "access", "ledger"],
  ["vault"],
  ["search"],
  ["spec"],
  ["budget", "models"],
  ["storage", "text"],
  ["contract"],
];

const inFolders = (folders) => `^src/(${folders.join("|")})/`;
const ENTRY = "^src/index\\.ts$";
const OUTSIDE_THE_WORKER = ["cli", "client", "compose", "testing"];

const rule = (name, from, to) => ({ name, severity: "error", from, to });

export default {
  forbidden: [
    rule("no-cycle", {}, { circular: true }),
    { ...rule("no-cycle-between-folders", { path: "^src/[^/]+$" }, { circular: true }), scope: "folder" },
    rule("every-import-resolves", {}, { couldNotResolve: true, pathNot: "^cloudflare:" }),
    rule(
      "only-declared-dependencies",
      {},
      // What is among the `devDependencies` is bundled into the package.
      { dependencyTypes: ["npm-no-pkg", "npm-unknown"], dependencyTypesNot: ["type-only"] },
    ),

    ...LAYERS.map((layer, depth) =>
      rule(
        "imports-point-down",
        { path: inFolders(layer) },
        { path: "^src/", pathNot: inFolders(LAYERS.slice(depth).flat()) },
      ),
    ),
    rule(
      "every-folder-has-a-layer",
      { path: "^src/", pathNot: [ENTRY, inFolders([...LAYERS.flat(), ...OUTSIDE_THE_WORKER])] },
      {},
    ),
    rule("worker-imports-neither-cli-nor-client", { path: ENTRY }, { path: inFolders(OUTSIDE_THE_WORKER) }),
    rule(
      "only-the-top-touches-env",
      { pathNot: [ENTRY, inFolders(["embed", "api", "objects"])] },
      { path: ["^cloudflare:workers$", "^src/objects/env\\.ts$"] },
    ),

    rule(
      "client-imports-only-the-contract",
      { path: inFolders(["client"]) },
      { path: "^src/", pathNot: inFolders(["client", "contract"]) },
    ),
    rule(
      "client-runs-anywhere-without-zod",
      { path: inFolders(["client"]) },
      {
        pathNot: [
          inFolders(["client"]),
          "^src/contract/(errors|growing-text|limits|standard-schema)\\.ts$",
          "node_modules/eventsource-parser/",
        ],
        dependencyTypesNot: ["type-only"],
      },
    ),
    rule("text-runs-anywhere", { path: inFolders(["text"]) }, { path: "^src/", pathNot: inFolders(["text"]) }),
    rule(
      "compose-imports-only-the-client",
      { path: inFolders(["compose"]) },
      { pathNot: inFolders(["compose", "client"]) },
    ),
    rule(
      "testing-imports-only-cli-client-and-contract",
      { path: inFolders(["testing"]) },
      { path: "^src/", pathNot: inFolders(["testing", "cli", "client", "contract"]) },
    ),
    rule(
      "dashboard-imports-only-the-client",
      { path: "^dashboard/src/" },
      { path: "^src/", pathNot: inFolders(["client", "contract", "text"]) },
    ),
    rule(
      "dashboard-takes-only-types-from-the-contract",
      { path: "^dashboard/src/" },
      {
        path: inFolders(["contract"]),
        pathNot: "^src/contract/(errors|limits|presets)\\.ts$",
        dependencyTypesNot: ["type-only"],
      },
    ),
    rule(
      "cli-imports-only-client-contract-and-spec",
      { path: inFolders(["cli"]) },
      { path: "^src/", pathNot: inFolders(["cli", "client", "contract", "spec", "text"]) },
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
