import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, openSync, readFileSync, rmSync } from "node:fs";
import { availableParallelism, homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { listen } from "../support/loopback.ts";

const REPOSITORY = "HuggingFaceTB/SmolLM2-1.7B-Instruct";
const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "holdfast");
const CONVERTER_NEEDS = ["gguf==0.19.0", "huggingface_hub==2.8.0", "ml_dtypes==0.7.0", "safetensors==0.8.0"];

const PROGRAM = process.env.HOLDFAST_LLAMA_SERVER ?? "llama-server";

/** Small, so that a few hundred words fill it. */
export const WINDOW = 1024;

const canRun = (program) => spawnSync(program, ["--version"]).status === 0;

/** The GGUF file that HOLDFAST_REAL_MODEL names, or SmolLM2, which is downloaded and converted once. */
function modelFile() {
  if (process.env.HOLDFAST_REAL_MODEL) return process.env.HOLDFAST_REAL_MODEL;
  const file = join(CACHE, "SmolLM2-1.7B-Instruct-Q8_0.gguf");
  if (existsSync(file)) return file;
  if (!canRun("python3"))
    throw new Error("Install Python 3.10 or later to convert the model, or set HOLDFAST_REAL_MODEL to a GGUF file.");

  console.error(`Downloading ${REPOSITORY} (3.4 GB), and converting it into ${file}`);
  const venv = join(CACHE, "converter");
  const run = (program, ...args) => execFileSync(program, args, { stdio: "inherit" });
  run("python3", "-m", "venv", venv);
  run(join(venv, "bin/pip"), "install", "--quiet", ...CONVERTER_NEEDS);
  run(join(venv, "bin/python"), join(import.meta.dirname, "convert.py"), REPOSITORY, file);
  rmSync(venv, { recursive: true });
  return file;
}

/** llama.cpp's server on a free loopback port. `template` is a file of this folder, in place of the model's own. */
export async function startLlamaServer({ template } = {}) {
  if (!canRun(PROGRAM))
    throw new Error(
      "llama-server is not on the PATH. Install llama.cpp (`conda install -c conda-forge llama.cpp`, or `brew install llama.cpp`), or set HOLDFAST_LLAMA_SERVER to the program.",
    );
  mkdirSync(CACHE, { recursive: true });
  const model = modelFile();
  const { url, port, close } = await listen(() => {});
  await close();

  const logFile = join(CACHE, `llama-server-${template ?? "default"}.log`);
  const log = openSync(logFile, "w");
  const threads = process.env.LLAMA_ARG_THREADS ?? availableParallelism();
  const args = [
    "--model",
    model,
    "--port",
    port,
    "--ctx-size",
    WINDOW,
    "--parallel",
    1,
    "--threads",
    threads,
    "--metrics",
  ];
  if (template) args.push("--chat-template-file", join(import.meta.dirname, template));
  const child = spawn(PROGRAM, args.map(String), { stdio: ["ignore", log, log] });
  const exited = once(child, "exit");
  const isReady = () =>
    fetch(`${url}/health`).then(
      ({ ok }) => ok,
      () => false,
    );
  while (!(await isReady())) {
    if (child.exitCode !== null)
      throw new Error(`llama-server did not start:\n${readFileSync(logFile, "utf8").slice(-2000)}`);
    await sleep(250);
  }

  /** The server's own counters. `fresh` leaves out the input that it had cached. */
  async function counters() {
    const text = await (await fetch(`${url}/metrics`)).text();
    const read = (name) => Number(new RegExp(`^llamacpp:${name} (\\S+)`, "m").exec(text)[1]);
    return {
      fresh: read("prompt_tokens_total"),
      output: read("tokens_predicted_total"),
      busy: read("requests_processing") + read("requests_deferred"),
    };
  }

  async function stop() {
    child.kill("SIGKILL");
    await exited;
  }
  return { url, counters, stop };
}
