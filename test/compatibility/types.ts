import { execFile } from "node:child_process";
import { cpSync, globSync, mkdirSync, mkdtempSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { ROOT } from "../../src/cli/paths.ts";

/** The package's exports: `holdfast`, and `holdfast/NAME` for the others. */
const SOURCES = { embed: "worker/embed", client: "sdk/client", compose: "sdk/compose", testing: "cli/testing" };
const ENTRIES = Object.keys(SOURCES);

/** What the exports take from the contract is compared as OpenAPI, but for these, which that does not describe. */
export const KEPT = [...ENTRIES, "contract/events.d.ts"];

const tsc = (...args) =>
  promisify(execFile)(process.execPath, [join(ROOT, "node_modules/typescript/bin/tsc"), ...args], { cwd: ROOT });

/** A new folder with this checkout's declarations in `now`. It lies where they find their packages. */
export async function declareTypes() {
  const cache = join(ROOT, "node_modules/.cache");
  mkdirSync(cache, { recursive: true });
  const dir = mkdtempSync(join(cache, "types-"));
  const projects = ["scripts/build", "scripts/build/tsconfig.embedding.json"];
  await Promise.all(projects.map((project) => tsc("-p", project, "--noCheck", "--outDir", join(dir, "now"))));
  for (const [entry, source] of Object.entries(SOURCES)) moveToTop(join(dir, "now"), source, entry);
  return dir;
}

/** A release's declarations are kept under the names of the exports, wherever their sources are. */
function moveToTop(root, source, entry) {
  renameSync(join(root, source), join(root, entry));
  for (const file of globSync(join(root, entry, "*.d.ts"))) {
    const moved = (_, path) => `"../${join(source, path).replace(/^sdk\//, "")}"`;
    writeFileSync(file, readFileSync(file, "utf8").replace(/["'](\.\.\/[^"']+)["']/g, moved));
  }
}

/**
 * Assignability misses two breaks: an optional key that has gone, and a method that takes less. `Lost` is the paths of
 * those, a few levels deep. `Plain` takes away type parameters, which two copies of one function could not agree on.
 */
const PRELUDE = `
type Lost<Was, Is, Path extends string, Depth extends 0[] = []> = Depth["length"] extends 5 ? never
  : 0 extends 1 & Was ? never
  : [Was] extends [string | number | boolean] ? never
  : [Was, Is] extends [(...args: infer Took) => infer Gave, (...args: infer Takes) => infer Gives]
    ? (Took extends readonly [...Takes, ...any[]] | Takes ? never : \`\${Path} takes less\`)
      | { [N in 0 | 1 | 2]: Lost<NonNullable<Took[N]>, NonNullable<Takes[N]>, \`\${Path}(\${N})\`, [...Depth, 0]> }[0 | 1 | 2]
      | Lost<Awaited<Gave>, Awaited<Gives>, \`\${Path}()\`, [...Depth, 0]>
  : Was extends AbortSignal | Request | Response | AsyncIterable<any> | ArrayBufferView | readonly any[] | { "~standard": any } ? never
  : { [Key in keyof Was & string]-?: Key extends KeysOf<Is>
      ? [Is] extends [{ [_ in Key]?: any }] ? Lost<NonNullable<Was[Key]>, NonNullable<Is[Key & keyof Is]>, \`\${Path}.\${Key}\`, [...Depth, 0]> : never
      : \`\${Path}.\${Key} is gone\` }[keyof Was & string];
type Plain<Value> = Value extends (...args: infer Takes) => infer Gives ? (...args: Takes) => Gives : Value;
type KeysOf<Type> = Type extends unknown ? keyof Type : never;
declare function none<Breaks extends never>(): void;
`;

function exportsOf(declarations) {
  const listed = [...declarations.matchAll(/^export (type )?\{(.*?)\}/gms)].flatMap(([, all, names]) =>
    [...names.matchAll(/(type )?(?:\w+ as )?(\w+)/g)].map(([, one, name]) => ({ name, isType: Boolean(all ?? one) })),
  );
  const declared = [...declarations.matchAll(/^export (?:declare )?(interface|type|function|const|class) (\w+)/gm)];
  return [...listed, ...declared.map(([, kind, name]) => ({ name, isType: kind === "interface" || kind === "type" }))];
}

/** How the types in `dir` have broken with those of each release, which is `{name, folder}`. */
export async function typeBreaks(dir, releases) {
  const lines = releases.flatMap(({ name: release, folder }, number) => {
    const was = join(dir, `was${number}`);
    cpSync(folder, was, { recursive: true });
    // The rest of the contract, and what the client derives from it, is this checkout's, so a new route is in both.
    writeFileSync(join(was, "client/types.d.ts"), 'export * from "../../now/client/types.ts";');
    for (const file of globSync("**/*.d.ts", { cwd: was })) {
      const text = readFileSync(join(was, file), "utf8").replace(/(["'])\.\.\/(contract|cli)\//g, "$1../../now/$2/");
      writeFileSync(
        join(was, file),
        file.startsWith("contract") ? text.replaceAll('"./', '"../../now/contract/') : text,
      );
    }

    const checksOf = (module, { name, isType }) => {
      const [old, now] = [`was${number}`, "now"].map(
        (side) => `${isType ? "" : "typeof "}import("./${side}/${module}.ts").${name}`,
      );
      const about = `// ${release} ${module.replace("/index", "")} ${name}`;
      const lost = `none<Lost<${old}, ${now}, "${name}">>(); ${about}`;
      return isType && name !== "EventData"
        ? [lost]
        : [lost, `{ const _: Plain<${old}> = {} as Plain<${now}>; } ${about}`];
    };
    return [
      ...checksOf("contract/events", { name: "EventData", isType: true }),
      ...ENTRIES.flatMap((entry) =>
        exportsOf(readFileSync(join(was, entry, "index.d.ts"), "utf8")).flatMap((one) =>
          checksOf(`${entry}/index`, one),
        ),
      ),
    ];
  });

  writeFileSync(join(dir, "check.ts"), [...lines, PRELUDE, "export {};"].join("\n"));
  const compilerOptions = { lib: ["es2024"], types: ["@cloudflare/workers-types", "node"] };
  const project = { extends: join(ROOT, "tsconfig.base.json"), compilerOptions, files: ["check.ts"] };
  writeFileSync(join(dir, "tsconfig.json"), JSON.stringify(project));
  const { stdout } = await tsc("-p", dir, "--pretty", "false").catch((failure) => failure);
  const errors = stdout.split(/\n(?! )/).flatMap((text) => {
    const [start = "", line, code] = /^.*check\.ts\((\d+),\d+\): error TS(\d+)/.exec(text) ?? [];
    return text.trim() ? { line, code, text: (lines[line - 1]?.split("// ")[1] ?? "") + text.slice(start.length) } : [];
  });
  // A type that needs arguments is there, at least. The functions that use it are compared.
  const generic = errors.filter(({ code }) => code === "2314" || code === "2707").map(({ line }) => line);
  return errors.filter(({ line }) => !generic.includes(line)).map(({ text }) => text);
}
