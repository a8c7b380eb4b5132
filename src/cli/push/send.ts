import type { CommitReply, CommitRequest } from "../../contract/agents.ts";
import { MIB } from "../../contract/limits.ts";
import type { Client } from "../../sdk/client/index.ts";
import { retrying } from "../../sdk/client/retry.ts";

/** Well under the request limit, because the Worker holds several copies of a body while decoding it. */
const PART = { files: 500, bytes: 4 * MIB };
const RETRY_DELAYS_MS = [500, 2000, 8000];

export interface OutgoingFile {
  path: string;
  /** Null deletes the file. */
  bytes: Buffer | null;
  /** Set for an earlier version of the file: when it was written. */
  at?: string;
}

interface Progress {
  files: number;
  bytes: number;
}

export type OnProgress = (done: Progress, total: Progress) => void;

export interface SendOptions {
  client: Client;
  agent: string;
  options: Omit<CommitRequest, "files">;
  onProgress?: OnProgress;
}

const sizeOf = (files: OutgoingFile[]): Progress => ({
  files: files.length,
  bytes: files.reduce((total, { bytes }) => total + (bytes?.length ?? 0), 0),
});

/** Commits the files in one request if they fit, or else as a multipart upload. */
export async function sendCommit(files: OutgoingFile[], sendOptions: SendOptions): Promise<CommitReply> {
  const { client, agent, options, onProgress } = sendOptions;
  const total = sizeOf(files);
  if (total.files <= PART.files && total.bytes <= PART.bytes && files.every(({ at }) => at === undefined)) {
    const body = { ...options, files: toRequestBody(files).files };
    return client.request("POST /v1/agents/{agent}/commits", { params: { agent }, body });
  }

  const { id } = await client.request("POST /v1/agents/{agent}/uploads", { params: { agent } });
  const params = { agent, id };
  let committed = false;
  try {
    onProgress?.({ files: 0, bytes: 0 }, total);
    for (const part of splitIntoParts(files)) {
      const done = await withRetry(() => sendPart(client, params, part));
      onProgress?.(done, total);
    }
    const commit = await withRetry(() =>
      client.request("POST /v1/agents/{agent}/uploads/{id}/commit", { params, body: options }),
    );
    committed = commit.id !== null;
    return commit;
  } finally {
    // If this fails too, the upload expires on its own.
    if (!committed) await client.request("DELETE /v1/agents/{agent}/uploads/{id}", { params }).catch(() => {});
  }
}

function sendPart(client: Client, params: { agent: string; id: string }, part: OutgoingFile[]) {
  const [{ path, bytes, at } = { path: "", bytes: null }] = part;
  if (bytes && bytes.length > PART.bytes && at === undefined) {
    return client.request("PUT /v1/agents/{agent}/uploads/{id}/files/{path}", { params: { ...params, path }, bytes });
  }
  return client.request("POST /v1/agents/{agent}/uploads/{id}/files", { params, body: toRequestBody(part) });
}

function toRequestBody(part: OutgoingFile[]) {
  const current = part.filter(({ at }) => at === undefined);
  return {
    files: Object.fromEntries(current.map(({ path, bytes }) => [path, bytes && { base64: bytes.toString("base64") }])),
    history: part.flatMap(({ path, bytes, at }) => (at && bytes ? { path, at, base64: bytes.toString("base64") } : [])),
  };
}

/** A file that exceeds the part size gets its own part. */
function* splitIntoParts(files: OutgoingFile[]): Generator<OutgoingFile[]> {
  let part: OutgoingFile[] = [];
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

/** Use only for idempotent requests. */
export const withRetry = <Result>(request: () => Promise<Result>) => retrying(request, RETRY_DELAYS_MS);
