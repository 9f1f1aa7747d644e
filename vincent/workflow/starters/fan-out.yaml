# vincent run "add CSV export" --workflow fan-out --field check="pytest -q"
name: fan-out
description: Plans a change, writes its code, tests and docs side by side, then merges and checks the whole.

fields:
  - name: check
    description: A shell command that exits 0 when the change is right.
    default: make test  # Put this repository's own test command here.

steps:
  # Lanes are separate tasks, and see no results of this one. They do see its files, so the plan is a file.
  - id: plan
    type: agent
    prompt: |
      {{ task.title }}

      {{ task.description }}

      Plan this change in a new file, TASK_PLAN.md, and edit nothing else. Three agents will follow it at
      once without talking: one for the code, one for the tests and one for the docs. Fix every name,
      signature and message that they must agree on, and say which files are whose.
    check: test -s TASK_PLAN.md

  # Each lane has its own worktree and branch. When all are done, they are merged in this order.
  - id: build
    type: fan_out
    lanes:
      - id: code
        steps:
          - id: write
            type: agent
            prompt: Write the code that TASK_PLAN.md describes. Leave the tests and the docs to others.
      - id: tests
        steps:
          - id: write
            type: agent
            prompt: Write the tests that TASK_PLAN.md describes. The code comes later, so they may fail now.
      - id: docs
        steps:
          - id: write
            type: agent
            prompt: Write the docs that TASK_PLAN.md describes. Leave the code and the tests to others.
    # Remove `merge` to resolve conflicts yourself.
    merge:
      on_conflict: agent
      agent:
        id: resolve
        prompt: |
          A merge has conflicts in: {{ conflicts | join(", ") }}
          Resolve them so that both sides keep their intent, as TASK_PLAN.md has it. Do not commit.

  - id: integrate
    type: agent
    prompt: |
      The code, tests and docs for TASK_PLAN.md were written apart and have just been merged.
      Mend whatever does not fit together, until this passes: {{ task.fields.check }}
    # A value in a command is one word of text. This one is a command itself, which is what `raw` says.
    check: "{{ task.fields.check | raw }}"
    max_retries: 2

  - id: drop-plan
    type: command
    run: rm -f TASK_PLAN.md

  - id: commit
    type: commit
