import type { CommitRequest } from "../../contract/agents.ts";
import { HoldfastError } from "../../contract/errors.ts";
import { LIMITS, MIB } from "../../contract/limits.ts";

/** The new bytes of each path, or null to delete it. */
export type Changes = Map<string, Uint8Array | null>;

const utf8 = new TextDecoder("utf-8", { fatal: false, ignoreBOM: true });

/** Keeps a byte order mark, so that text which is read, edited and written differs only by the edit. */
export const toText = (bytes: Uint8Array): string => utf8.decode(bytes);

export function pathProblem(path: string): string | undefined {
  const segments = path.split("/");
  if (segments.includes("..")) return "it has a `..` in it";
  if (path.startsWith("/")) return "it starts with a slash, which you should leave out";
  if (segments.some((segment) => segment === "" || segment === "."))
    return "it has an empty or `.` part, or ends with a slash";
  if (path.includes("\\")) return "it has a backslash";
  if (/[\p{Cc}\p{Surrogate}]/u.test(path)) return "it has a control character";
  if (Buffer.byteLength(path) > LIMITS.pathBytes) return `it is longer than ${LIMITS.pathBytes} bytes`;
  return undefined;
}

export function checkPath(path: string): void {
  const problem = pathProblem(path);
  if (!problem) return;
  const message = `${JSON.stringify(path.slice(0, 200))} is not a path in the agent's folder: ${problem}. Write it like wiki/page.md.`;
  throw new HoldfastError("invalid_request", message);
}

/** Converts a request's files to bytes, and rejects any that cannot be stored exactly. */
export function toChanges(files: CommitRequest["files"]): Changes {
  const entries = Object.entries(files);
  if (entries.length > LIMITS.commitFiles) {
    throw new HoldfastError(
      "too_large",
      `A commit takes at most ${LIMITS.commitFiles} files, not ${entries.length}. Split it up.`,
    );
  }
  const changes: Changes = new Map();
  let total = 0;
  for (const [path, content] of entries) {
    checkPath(path);
    const bytes = content === null ? null : toBytes(path, content);
    total += bytes?.length ?? 0;
    if (total > LIMITS.commitBytes) {
      throw new HoldfastError("too_large", `A commit takes at most ${LIMITS.commitBytes / MIB} MiB. Split it up.`);
    }
    changes.set(path, bytes);
  }
  return changes;
}

function toBytes(path: string, content: string | { base64: string }): Uint8Array {
  // A copy, since a small Buffer shares its memory with others, and RPC would send all of that.
  if (typeof content !== "string") return new Uint8Array(Buffer.from(content.base64, "base64"));
  if (content.isWellFormed()) return new TextEncoder().encode(content);
  throw new HoldfastError(
    "invalid_request",
    `${path} has half of a surrogate pair, which UTF-8 cannot hold. Send it as {"base64": ...}.`,
  );
}
