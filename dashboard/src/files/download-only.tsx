import { Download } from "lucide-react";
import type { Version } from "../../../src/contract/agents.ts";
import { ActionButton } from "../ui/button.tsx";
import { download } from "../ui/download.ts";
import { bytes } from "../ui/format.ts";
import { Callout } from "../ui/loaded.tsx";

export function DownloadOnly({ agent, version: { id, path, size } }: { agent: string; version: Version }) {
  const options = { params: { agent, path }, query: { version: id } };
  const save = (
    <ActionButton
      need="read"
      act={async (client) =>
        download(await client.raw("GET /v1/agents/{agent}/files/{path}", options), path.replace(/.*\//, ""))
      }
    >
      <Download /> Download
    </ActionButton>
  );
  return <Callout action={save}>This file ({bytes(size)}) is not UTF-8 text, or is too large to show.</Callout>;
}
