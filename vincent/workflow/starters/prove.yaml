# vincent run "fix the rounding bug" --workflow prove
name: prove
description: Has an agent work until the project's check passes because of its change, with no test weakened.

steps:
  - id: run
    type: agent
    prompt: |
      {{ task.title }}

      {{ task.description }}

  # It runs the `check` of .vincent/project.yaml, which `vincent init` writes. A red check, or a verdict that
  # the project does not accept, goes back to the agent with its evidence.
  - id: prove
    type: prove
    fix: {max_rounds: 3}

  - id: commit
    type: commit
