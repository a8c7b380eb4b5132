description: Files reports, and organises and cleans up files
keywords: [clean up, organise, organize]
instructions: Put finished work in output/. Read a file before you delete it.

# These play the files in scripted/. Name real models here to go live.
model: scripted/operations
review:
  model: scripted/judge

budget:
  per_run_usd: 0.50
  daily_usd: 2

tools: [list_files, read_file, write_file, delete_file, run_code]
ask: [delete_file]
