// node files.mjs read|edit FOLDER, with the call's input as JSON on standard input.
import { lstatSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { json } from "node:stream/consumers";

const [action, folder] = process.argv.slice(2);
const root = realpathSync(folder);

/** Where a path leads once its links are followed, even if its last parts do not exist yet. */
function follow(path) {
  return lstatSync(path, { throwIfNoEntry: false }) ? realpathSync(path) : join(follow(dirname(path)), basename(path));
}

/** Whoever writes in .git chooses what git runs, so that counts as outside. */
function confine(path) {
  const file = follow(resolve(root, path));
  const parts = relative(root, file).toLowerCase().split(sep);
  if (parts.includes("..") || parts.includes(".git")) throw new Error(`${path} is not one of the project's files.`);
  return file;
}

function edit(file, input) {
  if (input.old === undefined) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, input.new, { flag: "wx" });
    return `Made ${input.path}.`;
  }
  // Strict, since writing back what was decoded loosely would damage the rest of the file.
  const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(file));
  const asInFile = (part) => (text.includes("\r\n") ? part.replace(/\r?\n/g, "\r\n") : part);
  const pieces = text.split(asInFile(input.old));
  if (pieces.length !== 2)
    throw new Error(`\`old\` occurs ${pieces.length - 1} times in ${input.path}, and must once.`);
  writeFileSync(file, pieces.join(asInFile(input.new)));
  return `Edited ${input.path}.`;
}

try {
  const input = await json(process.stdin);
  const file = confine(input.path);
  process.stdout.write(action === "edit" ? edit(file, input) : readFileSync(file));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
