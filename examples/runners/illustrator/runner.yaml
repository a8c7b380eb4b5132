name: studio
# There is one GPU.
max_concurrent_calls: 1

commands:
  generate:
    description: Makes an image from a description, and gives its address on this machine
    command: [node, generate.mjs]
    stdin: json
    # The server, if it is not at http://127.0.0.1:8188.
    pass_env: [COMFYUI_URL]
    tier: api
    timeout_s: 900
    input_schema:
      type: object
      properties:
        prompt: { type: string, minLength: 1 }
        seed: { type: integer, minimum: 0 }
      required: [prompt]
