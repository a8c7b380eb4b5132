import type { Page } from "../../contract/fields.ts";

/** The pages of a list, each read when it is needed. */
export async function* pagesOf<Read extends Pick<Page<unknown>, "next_cursor">>(
  read: (cursor: string | undefined) => Promise<Read>,
): AsyncGenerator<Read> {
  let cursor: string | undefined;
  do {
    const page = await read(cursor);
    yield page;
    cursor = page.next_cursor ?? undefined;
  } while (cursor !== undefined);
}
