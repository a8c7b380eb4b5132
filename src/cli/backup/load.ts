import type { RestoreReport } from "../../contract/backup.ts";
import { ApiError, type Client } from "../../sdk/client/index.ts";
import { retrying } from "../../sdk/client/retry.ts";
import { checkArchive, readPages } from "./archive.ts";

export async function loadBackup(client: Client, file: string, onProgress: (progress: string) => void) {
  const { manifest, pages } = await checkArchive(file);
  const params = await client.request("POST /v1/restore", { body: manifest });
  const withRetry = <Result>(work: () => Promise<Result>) => retrying(work, client.retryDelaysMs);

  try {
    let sent = 0;
    for await (const page of readPages(file)) {
      const body = JSON.parse(page);
      onProgress(`Page ${++sent} of ${pages}, ${body.store}`);
      await withRetry(() => client.request("POST /v1/restore/{id}/pages", { params, body }));
    }
    onProgress("Opening the stores");
    let report: RestoreReport;
    do report = await withRetry(() => client.request("POST /v1/restore/{id}/finish", { params }));
    while (!report.done);
    return { file, ...manifest, ...report };
  } catch (error) {
    if (error instanceof ApiError) error.message += "\nNothing runs until the restore finishes. Run it again.";
    throw error;
  }
}
