import type { CommitReply, CommitRequest } from "../../contract/agents.ts";
import { MIB } from "../../contract/limits.ts";
import type { Client } from "../../sdk/client/index.ts";
import { retrying } from "../../sdk/client/retry.ts";

/** Well under a request's limit, because the Worker holds a body several times over while it decodes it. */
const PART = { files: 500, bytes: 4 * MIB };
const RETRY_AFTER_MS = [500, 2000, 8000];

export interface Outgoing {
  path: string;
  /** Null deletes it. */
  bytes: Buffer | null;
  /** The time of a piece of history. */
  at?: string;
}

export interface Progress {
  files: number;
  bytes: number;
}

export type OnProgress = (done: Progress, total: Progress) => void;

export interface Sending {
  client: Client;
  agent: string;
  options: Omit<CommitRequest, "files">;
  onProgress?: OnProgress;
}

const sizeOf = (files: Outgoing[]): Progress => ({
  files: files.length,
  bytes: files.reduce((total, { bytes }) => total + (bytes?.length ?? 0), 0),
});

/** Makes one commit of the files, in one request if they are few, and else as an upload in parts. */
export async function sendCommit(files: Outgoing[], sending: Sending): Promise<CommitReply> {
  const { client, agent, options, onProgress } = sending;
  const total = sizeOf(files);
  if (total.files <= PART.files && total.bytes <= PART.bytes && files.every(({ at }) => at === undefined)) {
    const body = { ...options, files: bodyOf(files).files };
    return client.request("POST /v1/agents/{agent}/commits", { params: { agent }, body });
  }

  const { id } = await client.request("POST /v1/agents/{agent}/uploads", { params: { agent } });
  const params = { agent, id };
  let landed = false;
  try {
    onProgress?.({ files: 0, bytes: 0 }, total);
    for (const part of partsOf(files)) {
      const done = await patiently(() => sendPart(client, params, part));
      onProgress?.(done, total);
    }
    const commit = await patiently(() =>
      client.request("POST /v1/agents/{agent}/uploads/{id}/commit", { params, body: options }),
    );
    landed = commit.id !== null;
    return commit;
  } finally {
    // If this fails too, the upload lapses by itself.
    if (!landed) await client.request("DELETE /v1/agents/{agent}/uploads/{id}", { params }).catch(() => {});
  }
}

function sendPart(client: Client, params: { agent: string; id: string }, part: Outgoing[]) {
  const [{ path, bytes, at } = { path: "", bytes: null }] = part;
  if (bytes && bytes.length > PART.bytes && at === undefined) {
    return client.request("PUT /v1/agents/{agent}/uploads/{id}/files/{path}", { params: { ...params, path }, bytes });
  }
  return client.request("POST /v1/agents/{agent}/uploads/{id}/files", { params, body: bodyOf(part) });
}

function bodyOf(part: Outgoing[]) {
  const current = part.filter(({ at }) => at === undefined);
  return {
    files: Object.fromEntries(current.map(({ path, bytes }) => [path, bytes && { base64: bytes.toString("base64") }])),
    history: part.flatMap(({ path, bytes, at }) => (at && bytes ? { path, at, base64: bytes.toString("base64") } : [])),
  };
}

/** A file that is larger than a part has one to itself. */
function* partsOf(files: Outgoing[]): Generator<Outgoing[]> {
  let part: Outgoing[] = [];
  let bytes = 0;
  for (const file of files) {
    const size = file.bytes?.length ?? 0;
    if (part.length === PART.files || (part.length > 0 && bytes + size > PART.bytes)) {
      yield part;
      [part, bytes] = [[], 0];
    }
    part.push(file);
    bytes += size;
  }
  yield part;
}

/** Only for requests that do no harm when they arrive twice. */
export const patiently = <Result>(request: () => Promise<Result>) => retrying(request, RETRY_AFTER_MS);
