# A shell, an editor and git, in one folder. Put a repository there first: git clone URL project
name: workbench
# Two calls at once would trip over each other's files.
max_concurrent_calls: 1

commands:
  shell:
    description: Runs a shell script in the project's folder, and gives what it printed
    # The script arrives on standard input. It can do all that the runner's user can, so leave this tool high_risk.
    command: [sh, -c, 'eval "$(cat)"']
    stdin: { input: script }
    cwd: &project project
    timeout_s: 600
    input_schema:
      type: object
      properties:
        script: { type: string }
      required: [script]

  read:
    description: Reads a file of the project
    command: [node, files.mjs, read, *project]
    stdin: json
    tier: api
    input_schema:
      type: object
      properties:
        path: { type: string }
      required: [path]

  edit:
    description: Replaces the one occurrence of `old` in a file of the project with `new`. Without `old`, makes a new file
    command: [node, files.mjs, edit, *project]
    stdin: json
    tier: api
    input_schema:
      type: object
      properties:
        path: { type: string }
        old: { type: string, minLength: 1 }
        new: { type: string }
      required: [path, new]
      additionalProperties: false

  git_status:
    description: Shows the branch, and which files have changed
    command: [git, status, --short, --branch]
    cwd: *project
    # Without this, git would go on to a repository that the folder happens to lie in.
    env: &git { GIT_DIR: .git }

  git_diff:
    description: Shows the changes to tracked files since the last commit
    command: [git, diff, HEAD, --, { input: paths }]
    cwd: *project
    env: *git
    input_schema:
      type: object
      properties:
        paths: { type: array, items: { type: string } }

  git_commit:
    description: Commits every change
    command: [sh, -c, "git add --all && git commit --file -"]
    stdin: { input: message }
    cwd: *project
    env: *git
    input_schema:
      type: object
      properties:
        message: { type: string, minLength: 1 }
      required: [message]
