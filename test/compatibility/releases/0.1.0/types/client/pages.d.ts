import type { Page } from "../contract/fields.ts";
/** The pages of a list, each read when it is needed. */
export declare function pagesOf<Read extends Pick<Page<unknown>, "next_cursor">>(read: (cursor: string | undefined) => Promise<Read>): AsyncGenerator<Read>;
