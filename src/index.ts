import { createHoldfast } from "./worker/embed/index.ts";

const { objects, ...handlers } = createHoldfast();

export const { Agent, Feed, Fleet, Helper, Notifier, Runner, Team } = objects;

export default handlers satisfies ExportedHandler<Cloudflare.Env>;
