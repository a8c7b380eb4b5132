import { z } from "zod";
import { HttpUrl } from "./fields.ts";

/** `tracing`, in the settings. */
export const Tracing = z.strictObject({ endpoint: HttpUrl }).nullable().default(null);
