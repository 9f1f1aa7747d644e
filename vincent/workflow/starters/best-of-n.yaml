# vincent run "speed up the parser" --workflow best-of-n --field check="pytest -q"
name: best-of-n
description: Three agents try the task apart, and only the best attempt that passes the check is kept.

fields:
  - name: check
    description: A shell command that exits 0 when the change is right.
    default: make test  # Put this repository's own test command here.

steps:
  - id: tries
    type: fan_out
    # Give a lane its own `agent` or `model` to compare those.
    lanes:
      - id: first
        steps: &try
          - id: implement
            type: agent
            prompt: |
              {{ task.title }}

              {{ task.description }}
            check: "{{ task.fields.check | raw }}"
      - {id: second, steps: *try}
      - {id: third, steps: *try}
    merge:
      strategy: rank
      # Decides between those that pass. Without a judge, the smaller diff wins.
      judge: {focus: the simplest change that does all of the task}
