# vincent run "get the tests passing" --workflow fix-until-green --field check="pytest -q"
name: fix-until-green
description: Runs your check and hands each failure to an agent, until the check passes.

fields:
  - name: check
    description: A shell command that exits 0 when all is well.
    default: make test  # Put this repository's own test command here.

steps:
  - id: rounds
    type: loop
    count: 5
    # Without this, running out of rounds would count as success.
    on_exhausted: block
    steps:
      - id: check
        type: command
        # A step's result is its stdout alone, so stderr is sent there too.
        run: |
          exec 2>&1; {{ task.fields.check | raw }}
        max_retries: 0
        allow_failure: true

      - id: green
        type: break
        if: steps.check.exit_code == 0

      # The last round only checks, so that no fix is left untested.
      - id: fix
        type: agent
        if: not loop.last
        prompt: |
          {{ task.title }}

          {{ task.description }}

          This command fails: {{ task.fields.check }}
          Find the cause and fix it. Do not delete, skip or weaken a test to make it pass.
          {% if not loop.first %}Earlier rounds have changed files already; `git diff` shows how.{% endif %}

          The end of its output:

          {{ steps.check.result }}

  - id: commit
    type: commit
