import type { Settings } from "../../../../src/contract/settings.ts";
import { ApiError, type Client } from "../../../../src/sdk/client/index.ts";
import { rebase } from "./rebase.ts";

const MAX_ATTEMPTS = 5;

/** The settings that a form showed, and the JSON merge patch that it produced. */
export interface Edit {
  from: Record<string, unknown>;
  to: Record<string, unknown>;
}

/** Applies an edit to the settings as they are now, and keeps what others have changed since the form was opened. */
export async function save(client: Client, edit: Edit): Promise<Settings> {
  for (let attempt = 1; ; attempt++) {
    const response = await client.raw("GET /v1/settings");
    const body = rebase(edit.from, edit.to, await client.json<Settings>(response));
    const headers = { "if-match": response.headers.get("etag") ?? "*" };
    try {
      return await client.request("PATCH /v1/settings", { body, headers });
    } catch (error) {
      if (!isConflict(error) || attempt === MAX_ATTEMPTS) throw error;
    }
  }
}

/** The edit of one entry in a section. Without `before` it adds the entry, and with a null `after` it removes it. */
export const entryEdit = (section: keyof Settings, name: string, before: object | undefined, after: object | null) => ({
  from: { [section]: { [name]: before } },
  to: { [section]: { [name]: after } },
});

export const addSecret = (client: Client, name: string, value: string) =>
  client.request("PUT /v1/secrets/{name}", { params: { name }, body: { value }, headers: { "if-none-match": "*" } });

/** Stores `value` as a new secret with a name like `label`, and saves the edit that refers to it. */
export async function saveWithSecret(
  client: Client,
  { label, value }: { label: string; value: string },
  editFor: (secret: string) => Edit,
): Promise<Settings> {
  const name = await addUnderFreeName(client, label.toUpperCase().replace(/\W/g, "_").replace(/^\d/, "_$&"), value);
  try {
    return await save(client, editFor(name));
  } catch (error) {
    // If the outcome is unknown, the edit may have been saved and still needs the secret.
    const isRefused = !(error instanceof ApiError) || (error.status >= 400 && error.status < 500);
    if (isRefused) await client.request("DELETE /v1/secrets/{name}", { params: { name } });
    throw error;
  }
}

async function addUnderFreeName(client: Client, wanted: string, value: string): Promise<string> {
  for (let number = 1; ; number++) {
    try {
      return (await addSecret(client, number === 1 ? wanted : `${wanted}_${number}`, value)).name;
    } catch (error) {
      if (!isConflict(error)) throw error;
    }
  }
}

const isConflict = (error: unknown) => error instanceof ApiError && error.code === "conflict";
