import { z } from "zod";

export const Webhooks = z.record(z.string(), z.strictObject({})).default({});
