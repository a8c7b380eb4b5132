import { useQuery } from "@tanstack/react-query";
import type { Version } from "../../../src/contract/agents.ts";
import { useSession } from "../api/session.ts";

/** A larger file is offered as a download. */
const MAX_SHOWN_BYTES = 1_000_000;

/** A version's text: empty if there is none or it is a deletion, and null if it is too large or not UTF-8. */
export function useText(agent: string, version: Version | undefined) {
  const { client } = useSession();
  return useQuery({
    queryKey: ["text", agent, version?.id, version?.redacted],
    // Only redaction changes a version, so it is refetched only on remount.
    refetchInterval: false,
    meta: { static: true },
    async queryFn() {
      if (!version || version.deleted) return "";
      if (version.size > MAX_SHOWN_BYTES) return null;
      const options = { params: { agent, path: version.path }, query: { version: version.id } };
      const bytes = await (await client.raw("GET /v1/agents/{agent}/files/{path}", options)).arrayBuffer();
      try {
        return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
      } catch {
        return null;
      }
    },
  });
}
