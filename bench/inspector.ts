import { on, once } from "node:events";
import type { Rig } from "./rig.ts";

/** The DevTools protocol, on Holdfast's isolate. The rig must have been started with `inspect`. */
export async function inspect({ miniflare }: Rig) {
  const inspector = await miniflare.getInspectorURL();
  const [target] = JSON.parse(await (await fetch(`http://${inspector.host}/json`)).text());
  const socket = new WebSocket(target.webSocketDebuggerUrl);
  await once(socket, "open");
  let id = 0;
  async function send(method: string, params = {}) {
    socket.send(JSON.stringify({ id: ++id, method, params }));
    for await (const [{ data }] of on(socket, "message", { close: ["close"] })) {
      const reply = JSON.parse(data);
      if (reply.id === id) return reply.result;
    }
    throw new Error(`The inspector hung up on ${method}.`);
  }
  return { send, [Symbol.dispose]: () => socket.close() };
}
