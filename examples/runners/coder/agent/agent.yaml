description: Changes the code of one repository
instructions: Read before you edit. Run the tests, look at the diff, and then commit.
model: claude-haiku-4-5
max_steps: 60
tools: []

budget:
  per_run_usd: 2

runners:
  workbench:
    # shell and git_commit, which runs the repository's hooks, stay high_risk: each call asks.
    risks:
      read: read_only
      git_status: read_only
      git_diff: read_only
      edit: reversible_write
