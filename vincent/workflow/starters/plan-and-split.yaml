# vincent run "move every command to the new parser" --workflow plan-and-split
name: plan-and-split
description: Has a planner split the work, gives each part a lane of its own, then merges and checks the whole.

fields:
  - name: check
    description: A shell command that exits 0 when the change is right.
    default: make test  # Put this repository's own test command here.

steps:
  - id: plan
    type: agent
    read_only: true
    prompt: |
      {{ task.title }}

      {{ task.description }}

      Split this into at most six parts that touch different files. Separate agents will do them at once,
      without talking, so describe each part in full, with every name that it shares with another.
    output:
      - {name: parts, type: list, required: true}

  - id: build
    type: fan_out
    for_each: "{{ steps.plan.output.parts }}"
    lane:
      id: part
      steps:
        - id: write
          type: agent
          prompt: |
            {{ lane.item }}

            That is your part of a larger change. Others do the rest, so leave their files alone.
    merge:
      on_conflict: agent
      agent:
        id: resolve
        prompt: Resolve the conflicts in {{ conflicts | join(", ") }}, so that both sides keep their intent.

  - id: integrate
    type: agent
    prompt: |
      The parts of this change were written apart, and have just been merged: {{ task.title }}
      Mend whatever does not fit together.
    check: "{{ task.fields.check | raw }}"
    max_retries: 2

  - id: commit
    type: commit
