import type { Readable } from "node:stream";

/** Reads a stream to its end, but keeps only `maxBytes`: half from the start and half from the end. */
export function capture(stream: Readable, maxBytes: number): () => string {
  const half = Math.floor(maxBytes / 2);
  const head: Buffer[] = [];
  let tail: Buffer[] = [];
  let [totalBytes, tailBytes] = [0, 0];
  const trimmedTail = () => Buffer.concat(tail).subarray(half - maxBytes);

  stream.on("data", (chunk: Buffer) => {
    const room = Math.max(half - totalBytes, 0);
    totalBytes += chunk.length;
    if (room > 0) head.push(chunk.subarray(0, room));
    tail.push(chunk.subarray(room));
    tailBytes += chunk.length;
    if (tailBytes > maxBytes) [tail, tailBytes] = [[trimmedTail()], 0];
  });

  return () => {
    const notice = totalBytes > maxBytes ? `\n[The runner left out ${totalBytes - maxBytes} bytes here.]\n` : "";
    return new TextDecoder().decode(Buffer.concat([...head, Buffer.from(notice), trimmedTail()]));
  };
}
