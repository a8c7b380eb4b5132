import type { ErrorObject } from "../contract/fields.ts";
/**
 * A request that was refused or not answered. Besides the API's codes there are `unreachable`, for no reply
 * or a broken one, and `unexpected_reply`, for one that Holdfast did not write.
 */
export declare class ApiError extends Error {
    name: string;
    /** Zero when there was no reply. */
    readonly status: number;
    readonly code: string;
    readonly details?: unknown;
    constructor({ status, code, message, details, cause }: ErrorObject & {
        status: number;
        cause?: unknown;
    });
}
export declare function unreachable(url: string, cause: unknown): ApiError;
export declare function unexpectedReply(url: string, { status, headers }: Response): ApiError;
export declare function refusal(url: string, response: Response): Promise<ApiError>;
