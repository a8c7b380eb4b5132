# holdfast team apply examples/newsroom/team.yaml
# holdfast team send newsroom briefs "Announce the new ferry timetable."
name: newsroom

channels:
  briefs: { description: What is to be written }
  published: { description: Texts that have passed review }

members:
  writer:
    listen: [briefs]
    output_wiring:
      - to: reviewer
        template: "Review this draft:\n\n{{output}}"
  reviewer:
    output_wiring:
      - to: writer
        when: { json.verdict: revise }
        template: "Revise your draft. {{json.notes}}"
      - to: published
        when: { json.verdict: approve }
        template: "{{json.text}}"
  editor:
    batch: true

root: editor

# The brief, then a draft and a verdict for each of three rounds.
max_hops: 7
per_chain_usd: 0.50
