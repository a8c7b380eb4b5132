name: lab

commands:
  summarise:
    description: Gives the count, mean, median, least and greatest of a column of numbers in a CSV file
    command: [python3, ../summarise.py, { input: column, option: --column= }, { input: file }]
    cwd: data
    input_schema:
      type: object
      properties:
        # With no slash in it, the name stays inside the folder.
        file: { type: string, pattern: '^[^/]+\.[cC][sS][vV]$' }
        column: { type: string }
      required: [file, column]
