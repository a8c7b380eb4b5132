const root = {
  // Knip finds the tests, the scripts of package.json and wrangler.toml's `main`. The rest are loaded by their path.
  entry: [
    // The package's exports, the command and what it starts.
    "src/worker/embed/index.ts",
    "src/sdk/{client,compose}/index.ts",
    "src/cli/{main,commands/*,dev/config-reader,testing/index,testing/launcher}.ts",
    "scripts/build/websocket.js",
    "dashboard/{vite.config.ts,src/main.tsx}",
    // drizzle-kit takes a store's tables from the exports of these.
    "src/{core,features,storage}/**/{,ledger-,object-,outbox-}schema.ts",
    // Workers and processes that the benchmarks, the examples and the tests start.
    "bench/floor/{worker,metered}.ts",
    "bench/workers/{loaded,metered}.ts",
    "examples/embedded/src/index.ts",
    "examples/runners/*/*.mjs",
    "test/support/{command-host,faulty-launcher,faulty-worker,production-worker}.ts",
    "test/{compatibility/next-worker,features/runners/mcp-server,worker/embed/worker}.ts",
    // Tests that only the type checker runs.
    "test/**/*.types.ts",
    "test/sdk/compose/types.ts",
  ],
  // The declarations of earlier releases are data.
  project: ["**/*.{ts,tsx,js,mjs,css}", "!test/compatibility/releases/**"],
};

export default {
  workspaces: {
    ".": root,
    // The benchmarks install this package when they need it. Until then knip cannot see that `agents` has just-bash as a peer.
    "bench/peer": { entry: ["{worker,metered}.ts"], ignoreDependencies: ["just-bash"] },
  },
  compilers: { css: (text) => Array.from(text.matchAll(/(?<=@)import "[^"]+";/g)).join("\n") },
  treatConfigHintsAsErrors: true,
};
