# vincent trigger add nightly --cron "0 3 * * *" --workflow nightly-upkeep "Nightly upkeep"
name: nightly-upkeep
description: Has an agent do one small chore, and lands it if your check passes. With nothing to do, it just ends.

fields:
  - name: chore
    description: What the agent should look for, unless the task has a description.
    default: Find one small thing to improve, such as a lint warning, a flaky test or a stale comment, and mend it.
  - name: check
    description: A shell command that exits 0 when all is well.
    default: make test  # Put this repository's own test command here.

steps:
  - id: tidy
    type: agent
    prompt: |
      {{ task.title }}

      {{ task.description or task.fields.chore }}

      Nobody is watching, so keep the change small and safe. If nothing needs doing, change nothing.
    # The agent ends with this JSON object, and later steps read it.
    output:
      - {name: changed, type: boolean, required: true, description: Whether you changed any file.}
      - {name: summary, required: true, description: "One line on what you did, fit for a commit message."}
    check: "{{ task.fields.check | raw }}"
    max_retries: 2

  - id: worth-landing
    type: condition
    if: steps.tidy.output.changed

  # To read each night's work first, put a `manual` step here, or use `pull_request` in place of `merge`.
  - id: land
    type: merge
    message: "{{ steps.tidy.output.summary }}"
    on_failure: agent

  - id: tell
    type: notify
    if: steps.land.result != ''
    message: "Landed: {{ steps.tidy.output.summary }}"
