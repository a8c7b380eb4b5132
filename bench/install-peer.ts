import { execSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const FOLDER = join(import.meta.dirname, "peer");
const INSTALLED = join(FOLDER, "node_modules/.installed-lock");

/** Think's packages are large and only the benchmarks need them, so they are installed on first use. */
export function installPeer(): void {
  const lock = readFileSync(join(FOLDER, "package-lock.json"), "utf8");
  if (existsSync(INSTALLED) && readFileSync(INSTALLED, "utf8") === lock) return;
  console.error("Installing Think in bench/peer.");
  execSync("npm ci --ignore-scripts --no-audit --no-fund", { cwd: FOLDER, stdio: ["ignore", 2, 2] });
  writeFileSync(INSTALLED, lock);
}
