import { defineConfig, type Plugin } from "vite";
import { IMMUTABLE_CACHE_CONTROL, pageHeaders } from "../src/contract/pages.ts";

/** On Pages the Worker's address is typed at sign-in, so the policy can name it only if the build is told. */
function workerSources(origin: string | undefined): string[] {
  const sources = origin ? [new URL(origin).origin] : ["https:", "http://127.0.0.1:*", "http://localhost:*"];
  return sources.flatMap((source) => [source, source.replace("http", "ws")]);
}

/** Pages takes its headers from a file in the build. */
function pagesHeaders(): Plugin {
  const headers = Object.entries(pageHeaders(workerSources(process.env.HOLDFAST_WORKER_ORIGIN)));
  const everywhere = headers.map(([name, value]) => `  ${name}: ${value}\n`).join("");
  const source = `/*\n${everywhere}/app/assets/*\n  cache-control: ${IMMUTABLE_CACHE_CONTROL}\n`;
  return {
    name: "pages-headers",
    generateBundle() {
      this.emitFile({ type: "asset", fileName: "_headers", source });
    },
  };
}

export default defineConfig({
  plugins: [pagesHeaders()],
  // Under a prefix, the Worker fixes the page's links. Those within scripts and styles are relative, and need no fixing.
  experimental: { renderBuiltUrl: (_, { hostType }) => (hostType === "html" ? undefined : { relative: true }) },
  build: {
    outDir: "../dist/dashboard",
    emptyOutDir: true,
    assetsDir: "app/assets",
    // The policy allows no data: URLs.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    // The editor is one large chunk, which loads on demand.
    chunkSizeWarningLimit: 700,
    // "use client" means nothing outside a server-rendered app.
    rolldownOptions: { onLog: (level, log, report) => log.code !== "MODULE_LEVEL_DIRECTIVE" && report(level, log) },
  },
});
