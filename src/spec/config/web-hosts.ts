import { z } from "zod";

export const WebHosts = z.array(z.string()).default([]);
