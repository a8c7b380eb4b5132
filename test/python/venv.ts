import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";

const exec = promisify(execFile);
const PYTHON = process.env.PYTHON ?? "python3";
const IS_RECENT = "import ensurepip, sys, venv; assert sys.version_info >= (3, 11)";

/** A folder with a new virtual environment that has the pinned packages. `run` starts a program of it there. */
export async function createVenv() {
  await exec(PYTHON, ["-c", IS_RECENT]).catch((cause) => {
    const remedy = "Install it (on Debian: apt-get install python3 python3-venv), or set PYTHON to its path.";
    throw new Error(`These tests need Python 3.11 or later with its venv module. ${remedy}`, { cause });
  });
  const cwd = mkdtempSync(join(tmpdir(), "holdfast-python-"));
  const remove = () => rmSync(cwd, { recursive: true, force: true });
  const PATH = [join(cwd, "venv/bin"), process.env.PATH].join(delimiter);
  const run = (program, args, env = {}) => exec(program, args, { cwd, env: { ...process.env, ...env, PATH } });
  try {
    await exec(PYTHON, ["-m", "venv", join(cwd, "venv")]);
    await run("pip", ["install", "--quiet", "--requirement", join(import.meta.dirname, "requirements.txt")]);
  } catch (error) {
    remove();
    throw error;
  }
  return { run, remove };
}
