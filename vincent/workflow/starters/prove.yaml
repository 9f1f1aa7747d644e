# vincent run "fix the rounding bug" --workflow prove --field check="pytest -q"
name: prove
description: Has an agent work until your check passes because of its change, and not because a test was weakened.

fields:
  - name: check
    description: A shell command that exits 0 when all is well.
    default: make test  # Put this repository's own test command here.

steps:
  - id: run
    type: agent
    prompt: |
      {{ task.title }}

      {{ task.description }}
    check: "{{ task.fields.check | raw }}"
    max_retries: 2

  # A verdict that the project does not accept goes back to the agent, with its evidence.
  - id: prove
    type: prove
    fix: {max_rounds: 2}

  - id: commit
    type: commit
