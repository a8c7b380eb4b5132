import { once } from "node:events";
import { createServer } from "node:http";

/** An HTTP server on a free port of this machine. */
export async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  // A caller that reuses a connection just as the server drops it would see a fault that no test asked for.
  server.keepAliveTimeout = 0;
  await once(server, "listening");
  const { port } = server.address();

  async function close() {
    server.close();
    server.closeAllConnections();
    await once(server, "close");
  }
  return { url: `http://127.0.0.1:${port}`, port, close };
}
