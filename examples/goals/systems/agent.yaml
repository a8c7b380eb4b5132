description: Analyses data and logs by writing and running code
keywords: [script, calculate, logs]
instructions: Compute figures with run_code; never estimate them.

# These play the files in scripted/. Name real models here to go live.
model: scripted/systems
review:
  model: scripted/judge

budget:
  per_run_usd: 0.50
  daily_usd: 2

tools: [list_files, grep_files, read_file, write_file, edit_file, run_code]
