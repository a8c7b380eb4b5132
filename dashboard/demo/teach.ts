import type { Client } from "../../src/sdk/client/index.ts";

const SKILL = `---
name: breakages
description: Handles goods that arrived broken. Load it before you offer a refund.
metadata: { version: 1.1.0 }
triggers: [broken, cracked]
---

1. Ask for the order number and a photo.
2. Offer a replacement first, and a refund if none is in stock.
`;

const CARE = "# Teapots\n\nRinse by hand. A dishwasher dulls the glaze.\n\n# Knives\n\nDry them at once.\n";

const NOTE = `---
name: Lids break in the post
description: Teapot lids are the usual breakage
type: project
sources: [tickets]
---

Pack each lid on its own.
`;

/** Gives the support agent a playbook, a document, and a proposal that waits. */
export async function teach(client: Client): Promise<void> {
  const params = { agent: "support" };
  const path = "skills/breakages/SKILL.md";
  await client.request("POST /v1/agents/{agent}/commits", {
    params,
    body: { files: { [path]: SKILL }, message: "Add a playbook" },
  });
  const file = { name: "Care guide.md", base64: Buffer.from(CARE).toString("base64") };
  await client.request("POST /v1/agents/{agent}/documents", { params, body: { file } });

  const lidFirst = SKILL.replace("1.1.0", "1.2.0").replace(
    "Offer a replacement",
    "Offer a spare part or a replacement",
  );
  const changes: { summary: string; sources?: string[]; files: Record<string, string> }[] = [
    { summary: "Offer a spare lid before a whole teapot", sources: [path], files: { [path]: lidFirst } },
    { summary: "Remember that lids break in the post", files: { "memory/project_lids.md": NOTE } },
  ];
  const report = "Most breakages are teapot lids, and a lid costs a tenth of a teapot.";
  await client.request("POST /v1/agents/{agent}/proposals", {
    params,
    body: { title: "Send spare lids", report, changes },
  });
}
