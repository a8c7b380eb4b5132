import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import satisfies from "spdx-satisfies";

/** None of these asks more of a user than to keep the notice. The OFL, for the font, also forbids selling it alone. */
const PERMISSIVE = [
  "0BSD",
  "Apache-2.0",
  "BlueOak-1.0.0",
  "BSD-2-Clause",
  "BSD-3-Clause",
  "CC0-1.0",
  "ISC",
  "MIT",
  "MIT-0",
  "OFL-1.1",
  "Unlicense",
  "Zlib",
];

/** Packages whose `license` is no SPDX expression, as their licence files read. */
const CORRECTED: Partial<Record<string, string>> = { duck: "BSD-2-Clause" };

const PACKAGE_FOLDER = /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/;
const NOTICE_FILE = /^(licen[cs]e|copying|notice|third-?party)/i;

interface Manifest {
  name: string;
  version: string;
  license?: string;
  author?: string | { name: string };
}

export const licenceOf = (name: string, declared?: string) => CORRECTED[name] ?? declared;

export function isPermissive(license = ""): boolean {
  try {
    return satisfies(license, PERMISSIVE);
  } catch {
    return false;
  }
}

/** The licences and notices of the packages that these files belong to. It throws if one is not permissive. */
export function noticesOf(files: string[]): string {
  const folders = new Set(files.flatMap((file) => PACKAGE_FOLDER.exec(file)?.[0] ?? []));
  const heading = "The files in this folder contain code and fonts from the packages below.";
  return `${[heading, ...new Set([...folders].map(noticeOf).sort())].join(`\n\n${"=".repeat(80)}\n\n`)}\n`;
}

function noticeOf(folder: string): string {
  const manifest: Manifest = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const { name, version, author } = manifest;
  const license = licenceOf(name, manifest.license);
  if (!isPermissive(license)) {
    throw new Error(`${name} would be shipped, but its licence (${license ?? "none"}) is not known as permissive.`);
  }

  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && NOTICE_FILE.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), "utf8").trim());
  const holder = (typeof author === "string" ? author : author?.name) ?? `the authors of ${name}`;
  if (texts.length === 0) texts.push(`By ${holder}. The package has no licence file; see https://spdx.org/licenses/.`);
  return [`${name} ${version} (${license})`, ...texts].join("\n\n");
}
