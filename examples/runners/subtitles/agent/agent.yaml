description: Answers questions about videos, from their subtitles
instructions: Ingest a video that you are given, search it, and answer with the times that the chunks cite.
model: claude-haiku-4-5
tools: [read_file, search_memory]

runners:
  video:
    # The downloader reaches all that its machine does. So it asks, but for this site.
    risks: { ingest: external_side_effect }
allow:
  - { tool: video__ingest, when: { url: { matches: "https://www.youtube.com/watch*" } } }
