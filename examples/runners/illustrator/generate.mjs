// Posts workflow.json with the call's prompt and seed, and waits for its images. The model never writes the workflow.
import { randomInt } from "node:crypto";
import { readFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const SERVER = process.env.COMFYUI_URL || "http://127.0.0.1:8188";
const POLL_MS = 250;

async function request(path, init) {
  const response = await fetch(new URL(path, SERVER), init);
  if (!response.ok) throw new Error(`The server answered ${response.status}: ${await response.text()}`);
  return response.json();
}

/** A job is in the history only once it has ended. */
async function ended(id) {
  for (;;) {
    const job = (await request(`/history/${id}`))[id];
    if (job) return job;
    await sleep(POLL_MS);
  }
}

try {
  const { prompt, seed = randomInt(2 ** 32) } = await json(process.stdin);
  const workflow = JSON.parse(readFileSync(new URL("workflow.json", import.meta.url), "utf8"));
  workflow.positive.inputs.text = prompt;
  workflow.sampler.inputs.seed = seed;

  const { prompt_id } = await request("/prompt", {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ prompt: workflow }),
  });
  const { status, outputs } = await ended(prompt_id);
  if (status?.status_str === "error") throw new Error(`The workflow failed: ${JSON.stringify(status.messages)}`);

  const images = Object.values(outputs).flatMap((output) => output.images ?? []);
  const addresses = images.map((image) => new URL(`/view?${new URLSearchParams(image)}`, SERVER));
  console.log(JSON.stringify({ seed, images: addresses }));
} catch (error) {
  console.error(error.message, error.cause?.message ?? "");
  process.exitCode = 1;
}
