description: Finds, reads and compares sources, and says where each fact is from
keywords: [research, compare, paper]
instructions: Name the source of every fact. Say so when you find none.

# These play the files in scripted/. Name real models here to go live.
model: scripted/research
review:
  model: scripted/judge

budget:
  per_run_usd: 0.50
  daily_usd: 2

tools: [list_files, grep_files, read_file, search_memory, web_fetch, atomic_capture]
web_hosts: [en.wikipedia.org, arxiv.org]
