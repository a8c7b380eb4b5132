import type { RestoreReport } from "../../contract/backup.ts";
import { ApiError, type Client } from "../../sdk/client/index.ts";
import { retrying } from "../../sdk/client/retry.ts";
import { checkArchive, pagesIn } from "./archive.ts";

export async function loadBackup(client: Client, file: string, tell: (progress: string) => void) {
  const { manifest, pages } = await checkArchive(file);
  const params = await client.request("POST /v1/restore", { body: manifest });
  const patiently = <Result>(work: () => Promise<Result>) => retrying(work, client.retryDelaysMs);

  try {
    let sent = 0;
    for await (const page of pagesIn(file)) {
      const body = JSON.parse(page);
      tell(`Page ${++sent} of ${pages}, ${body.store}`);
      await patiently(() => client.request("POST /v1/restore/{id}/pages", { params, body }));
    }
    tell("Opening the stores");
    let report: RestoreReport;
    do report = await patiently(() => client.request("POST /v1/restore/{id}/finish", { params }));
    while (!report.done);
    return { file, ...manifest, ...report };
  } catch (error) {
    if (error instanceof ApiError)
      error.message += "\nThe deployment runs nothing until the restore finishes. Run the restore again.";
    throw error;
  }
}
