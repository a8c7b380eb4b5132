import type { Page } from "../../contract/fields.ts";

/** Yields the pages of a list, fetching each on demand. */
export async function* paginate<Read extends Pick<Page<unknown>, "next_cursor">>(
  read: (cursor: string | undefined) => Promise<Read>,
): AsyncGenerator<Read> {
  let cursor: string | undefined;
  do {
    const page = await read(cursor);
    yield page;
    cursor = page.next_cursor ?? undefined;
  } while (cursor !== undefined);
}
