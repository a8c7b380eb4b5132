// Has yt-dlp fetch a video's subtitles, and posts them to the agent's documents. They never pass through the model.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";

const { INGEST_URL = "http://127.0.0.1:8787", INGEST_TOKEN, INGEST_AGENT, YT_DLP = "yt-dlp" } = process.env;
const ONLY_SUBTITLES = ["--ignore-config", "--no-playlist", "--skip-download", "--write-subs", "--write-auto-subs"];

const folder = mkdtempSync(join(tmpdir(), "subtitles-"));
try {
  if (!INGEST_TOKEN || !INGEST_AGENT) throw new Error("Set INGEST_TOKEN and INGEST_AGENT where the runner starts.");
  const { url, language = "en" } = await json(process.stdin);
  const wanted = ["--sub-langs", language, "--sub-format", "vtt/srt", "--output", "%(title).100B [%(id)s]"];
  execFileSync(YT_DLP, [...ONLY_SUBTITLES, ...wanted, "--", url], { cwd: folder, stdio: ["ignore", "ignore", "pipe"] });
  const name = readdirSync(folder).find((file) => /\.(vtt|srt)$/.test(file));
  if (!name) throw new Error(`The video has no subtitles in "${language}".`);

  const response = await fetch(new URL(`/v1/agents/${INGEST_AGENT}/documents`, INGEST_URL), {
    method: "POST",
    headers: { authorization: `Bearer ${INGEST_TOKEN}` },
    body: JSON.stringify({ file: { name, base64: readFileSync(join(folder, name), "base64") }, replace: true }),
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error.message);
  console.log(JSON.stringify({ first_chunk: `documents/${reply.name}/0001.md`, chunks: reply.chunks }));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  rmSync(folder, { recursive: true, force: true });
}
