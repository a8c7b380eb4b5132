import type { ServerResponse } from "node:http";

const STREAM_HEADERS = { "content-type": "text/event-stream" };

export function sendJson(response: ServerResponse, status: number, body: unknown, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

const serialise = ({ name, data }) =>
  `${name ? `event: ${name}\n` : ""}data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`;

/** Sends the answer, or as much of it as the reply allows. Frames go out in one write, up to the next scripted fault. */
export async function deliver({ response, wire, call, reply, answer, fullNanos }) {
  const { error, stall, cut, drop } = reply;
  const complete = () => Object.assign(call, { state: "answered", nanos: fullNanos });

  if (error && !error.at) {
    Object.assign(call, { state: "failed", nanos: 0 });
    return sendJson(response, error.status, wire.error(error), error.headers);
  }
  if (drop === true) {
    call.state = "cut";
    return response.destroy();
  }
  if (reply.raw !== undefined) {
    complete();
    return response.writeHead(200, STREAM_HEADERS).end(reply.raw);
  }
  if (reply.json || !call.body.stream) {
    complete();
    return sendJson(response, 200, wire.json(answer));
  }

  response.writeHead(200, STREAM_HEADERS);
  let unsent = "";
  let stallAt = stall && (stall.at ?? "text");
  const breakAt = cut ?? drop ?? error?.at;
  for (const frame of wire.frames(answer, call.body)) {
    unsent += serialise(frame);
    if (stallAt && frame.place === stallAt) {
      response.write(unsent);
      [unsent, stallAt] = ["", undefined];
      await Promise.race([stall.until ?? call.ended, call.ended]);
      if (call.state !== "open") return;
    }
    if (breakAt && frame.place === breakAt) {
      call.state = "cut";
      if (drop) return response.write(unsent, () => response.destroy());
      return response.end(error ? unsent + serialise(wire.errorFrame(error)) : unsent);
    }
  }
  if (stallAt || breakAt) throw new Error(`The scripted reply has no ${stallAt ?? breakAt} to stop in`);
  complete();
  response.end(unsent);
}
