# vincent run "add a --json flag" --workflow implement-check-gate --field check="pytest -q"
name: implement-check-gate
description: An agent makes the change, your check proves it, and you approve it before it is committed.

fields:
  - name: check
    description: A shell command that exits 0 when the change is right.
    default: make test  # Put this repository's own test command here.

steps:
  - id: implement
    type: agent
    prompt: |
      {{ task.title }}

      {{ task.description }}

      Add or update tests for what you change. You are done when this passes: {{ task.fields.check }}
      Leave your work uncommitted, and end with a short account of it for the person who reviews it.
    # A value in a command is one word of text. This one is a command itself, which is what `raw` says.
    check: "{{ task.fields.check | raw }}"
    # When the check fails, the agent goes again and is shown the check's output.
    max_retries: 2

  # The task waits here until you approve or reject it.
  - id: approve
    type: manual
    instructions: |
      The check passes. Read the diff, then approve to commit it to {{ task.branch_name }}.

      {{ steps.implement.result }}

  - id: commit
    type: commit
