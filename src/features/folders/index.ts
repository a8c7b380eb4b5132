import { RpcTarget } from "cloudflare:workers";
import { type OwnerCommit, ownerCommit } from "../../core/agent/files.ts";
import type { AgentHooks } from "../../core/hooks.ts";
import type { Runtime } from "../../core/runs/runtime.ts";
import type { Kit } from "../../worker/wiring/kit.ts";
import { landUpload } from "./commit-upload.ts";
import { type PartFile, Uploads } from "./uploads.ts";

export class UploadsRpc extends RpcTarget {
  readonly #runtime: Runtime;
  readonly #uploads: Uploads;

  constructor(runtime: Runtime, uploads: Uploads) {
    super();
    this.#runtime = runtime;
    this.#uploads = uploads;
  }

  begin() {
    return this.#uploads.begin();
  }

  add(id: string, part: PartFile[]) {
    return this.#uploads.add(id, part);
  }

  land(id: string, options: OwnerCommit) {
    return ownerCommit(this.#runtime, options, (checked) => landUpload(this.#runtime, this.#uploads, id, checked));
  }

  close(id: string) {
    return this.#uploads.close(id);
  }
}

export function wireUploads({ runtime }: Kit): { extension: AgentHooks; rpc: UploadsRpc } {
  const uploads = new Uploads(runtime);
  const hook: AgentHooks = {
    beforeFirstCommit: true,
    runDueWork: () => uploads.closeLapsed(),
    dueAt: () => uploads.dueAt,
    erase: () => uploads.erase(),
  };
  return { extension: hook, rpc: new UploadsRpc(runtime, uploads) };
}
