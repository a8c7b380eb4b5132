name: video

commands:
  ingest:
    description: Adds a video's subtitles to your documents, and says where they are
    command: [node, ingest.mjs]
    stdin: json
    # INGEST_TOKEN needs the scope `write` for INGEST_AGENT. YT_DLP is the program, if it is not `yt-dlp`.
    pass_env: [INGEST_URL, INGEST_TOKEN, INGEST_AGENT, YT_DLP]
    timeout_s: 300
    input_schema:
      type: object
      properties:
        url: { type: string, pattern: "^https?://" }
        language: { type: string, pattern: "^[a-z]{2,3}(-[A-Za-z]{2,4})?$", description: "en unless given" }
      required: [url]
