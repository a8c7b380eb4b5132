import { randomBytes, randomUUID } from "node:crypto";
import { request as forward } from "node:http";
import { pipeline } from "node:stream";
import { buffer } from "node:stream/consumers";
import { listen } from "./loopback.ts";

const CUE = /cue-(\d+)-[0-9a-f]{12}/;

/** A unique tag for an agent, which also identifies the model server that has its reply. */
export const newTag = ({ url }) => `cue-${new URL(url).port}-${randomBytes(6).toString("hex")}`;

/**
 * The shared instance's provider. Replies are functions in the process of their test file, so each request is passed to
 * that file's model server. Whichever side hangs up, the other sees it.
 */
export async function startModelRouter() {
  const server = await listen(async (request, response) => {
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    const port = CUE.exec(body.toString())?.[1];
    if (!port) return refuse(response, "The request has no cue. Put `agent.cue` in its prompt.");

    const { method, url: path, headers } = request;
    const onward = forward({ host: "127.0.0.1", port, method, path, headers, agent: false }, (reply) => {
      response.writeHead(reply.statusCode, reply.headers).flushHeaders();
      pipeline(reply, response, () => {});
    });
    onward.on("error", ({ code }) => {
      if (code === "ECONNREFUSED") refuse(response, "The test file that scripted this agent has ended.");
      else response.destroy();
    });
    response.on("close", () => onward.destroy());
    onward.end(body);
  });
  return { ...server, key: `sk-test-${randomUUID()}` };
}

function refuse(response, message) {
  const error = { type: "invalid_request_error", message };
  response.writeHead(400, { "content-type": "application/json" }).end(JSON.stringify({ type: "error", error }));
}
