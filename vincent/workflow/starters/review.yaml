name: review
description: An agent implements the task, two reviewers read it, and what they block on is mended.
fields:
  - {name: check, default: make test, description: The command that must pass.}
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
