# vincent run "add a --json flag" --workflow review --field check="pytest -q"
name: review
description: An agent implements the task, two reviewers read it, and what they block on is mended.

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
    check: "{{ task.fields.check | raw }}"
    max_retries: 2

  - id: review
    type: review
    # Give one of them another agent, such as `agent: codex`, for a second model's opinion.
    reviewers:
      - {focus: correctness and edge cases}
      - {focus: security}
    fix: {max_rounds: 2, check: "{{ task.fields.check | raw }}"}

  - {id: commit, type: commit}
