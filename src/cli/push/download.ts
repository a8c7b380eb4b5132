import { isUtf8 } from "node:buffer";
import { buffer } from "node:stream/consumers";
import { MIB } from "../../contract/limits.ts";
import type { Client } from "../../sdk/client/index.ts";
import { streamBody } from "../stream-body.ts";
import { withRetry } from "./send.ts";

export const DOWNLOAD_CONCURRENCY = 6;
/** Larger files are neither compared line by line nor merged. */
export const MAX_TEXT_BYTES = MIB;

export interface Remote {
  client: Client;
  agent: string;
}

export const isText = (bytes: Buffer): boolean => bytes.length <= MAX_TEXT_BYTES && isUtf8(bytes) && !bytes.includes(0);

export function download({ client, agent }: Remote, path: string, version: string): Promise<Buffer> {
  return withRetry(async () => {
    const reply = await client.raw("GET /v1/agents/{agent}/files/{path}", {
      params: { agent, path },
      query: { version },
    });
    return buffer(streamBody(reply, client));
  });
}
