import { createHmac, randomBytes, randomUUID } from "node:crypto";
import { sign as signAsGitHub } from "@octokit/webhooks-methods";
import { Webhook } from "standardwebhooks";

export const SCHEMES = ["standard", "github", "stripe", "slack"];
export const FORM = { "content-type": "application/x-www-form-urlencoded" };

export const newKey = () => `whsec_${randomBytes(24).toString("base64")}`;

const hmac = (key, text) => createHmac("sha256", key).update(text).digest("hex");

/** Written from each sender's own description, or with its library, and never with the code under test. */
const SIGNERS = {
  standard: ({ keys, id, time, text }) => ({
    "webhook-id": id,
    "webhook-timestamp": String(time),
    "webhook-signature": keys.map((key) => new Webhook(key).sign(id, new Date(time * 1000), text)).join(" "),
  }),
  github: async ({ keys, id, text }) => ({
    "x-github-delivery": id,
    "x-github-event": "issues",
    "x-hub-signature-256": await signAsGitHub(keys.at(-1), text),
  }),
  stripe: ({ keys, time, text }) => ({
    "stripe-signature": [`t=${time}`, ...keys.map((key) => `v1=${hmac(key, `${time}.${text}`)}`), "v0=00"].join(","),
  }),
  slack: ({ keys, time, text }) => ({
    "x-slack-request-timestamp": String(time),
    "x-slack-signature": `v0=${hmac(keys.at(-1), `v0:${time}:${text}`)}`,
  }),
};

/** `{text, headers}`. A string is the body; anything else gets the ids that senders add, and is indented. */
export async function sign(scheme, payload, { keys, id = randomUUID(), ageS = 0, headers = {} }) {
  const text = typeof payload === "string" ? payload : JSON.stringify({ id, event_id: id, ...payload }, null, 1);
  const time = Math.floor(Date.now() / 1000) - ageS;
  return { text, headers: { ...(await SIGNERS[scheme]({ keys, id, time, text })), ...headers } };
}

/** An agent with the one webhook `events`, whose keys in agent.yaml are `hook`. */
export async function hookedAgent(holdfast, hook = {}, config = {}, reply = "OK.") {
  const secret = await holdfast.secret(newKey());
  const events = { scheme: "standard", secret: secret.name, ...hook };
  const agent = await holdfast.agent({ ...config, webhooks: { events } }, reply);
  const api = `/v1/agents/${agent.name}`;

  const signed = (payload = {}, options = {}) => sign(events.scheme, payload, { keys: [secret.value], ...options });
  const post = ({ text, headers }) => holdfast.http.post(`/hooks/${agent.name}/events`, text, { headers, token: null });
  const deliver = async (payload?, options?) => post(await signed(payload, options));
  return {
    ...agent,
    secret,
    api,
    sign: signed,
    post,
    deliver,
    /** Delivers what must be accepted, and gives its run once that has ended. */
    async runOf(payload?, options?) {
      const { status, body, text } = await deliver(payload, options);
      if (status !== 202) throw new Error(`The delivery got ${status}: ${text}`);
      return holdfast.ended(body.run_id);
    },
    changeHook: (changes) => agent.configure({ webhooks: { events: Object.assign(events, changes) } }),
    deliveries: async (query = "") => (await holdfast.http.get(`${api}/deliveries?${query}`)).body.items,
    replay: ({ id }) => holdfast.http.post(`${api}/deliveries/${id}/replay`),
  };
}

export const refusal = (status, code) => ({ status, body: { error: { code } } });
