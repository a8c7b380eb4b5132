import { type AgentHost, agentMethods, type OwnerCommit, perHost } from "../../core/index.ts";
import { listChanges, readVersions } from "./changes.ts";
import { landUpload } from "./commit-upload.ts";
import { readRunTexts } from "./run-texts.ts";
import { type PartFile, Uploads } from "./uploads.ts";

export const uploadsOf = perHost((host: AgentHost) => new Uploads(host));

export const folderMethods = agentMethods("folders", { listChanges, readVersions, readRunTexts });

/** An upload may be what creates the agent. */
export const newUploadMethods = agentMethods("new-uploads", { begin: (host) => uploadsOf(host).begin() }, "nothing");

export const uploadMethods = agentMethods(
  "uploads",
  {
    add: (host, id: string, part: PartFile[]) => uploadsOf(host).add(id, part),
    commit: (host, id: string, options: OwnerCommit) =>
      host.commitAsOwner(options, (checked) => landUpload(host, uploadsOf(host), id, checked)),
    close: (host, id: string) => uploadsOf(host).close(id),
  },
  "storage",
);
