# vincent run -d --workflow keep-main-green "Keep main green"
name: keep-main-green
description: Tests the base branch every hour. When it is red, an agent mends it, and you approve the merge.

fields:
  - name: check
    description: A shell command that exits 0 when all is well.
    default: make test  # Put this repository's own test command here.

steps:
  - id: tend
    type: machine
    initial: refresh
    max_transitions: 100000
    states:
      - id: refresh
        type: sync
        next: {succeeded: test, failed: why}

      # A sync runs the task's checks too, so a red base can already fail there.
      - id: why
        type: branch
        when: [{if: steps.refresh.reason == 'merge_conflict', goto: stuck}]
        else: test

      - id: test
        type: command
        run: |
          exec 2>&1; {{ task.fields.check | raw }}
        max_retries: 0
        next: {succeeded: rest, failed: mend}

      # `vincent task poke ID` ends the wait early, as from a post-merge hook.
      - id: rest
        type: wait
        for: 1h
        next: refresh

      - id: mend
        type: agent
        prompt: |
          This command fails on {{ task.base_branch }}: {{ task.fields.check }}
          Find the cause and fix it. Do not delete, skip or weaken a test.
          {% if steps.look is defined and steps.look.status == 'rejected' %}
          Your last fix was rejected: {{ steps.look.result }}
          {% endif %}
          The end of its output:

          {{ steps.test.result }}
        check: "{{ task.fields.check | raw }}"
        max_retries: 2
        next: {succeeded: look, failed: give-up}

      - id: look
        type: manual
        instructions: "{{ task.base_branch }} is red, and this mends it: {{ steps.mend.result }}"
        next: {approved: land, rejected: drop, skipped: drop}

      - id: land
        type: merge
        message: Mend {{ task.base_branch }}
        next: {succeeded: rest, failed: drop, skipped: drop}

      # A fix that does not land is given up, and the base is tested again. A checkpoint still has the fix.
      - id: drop
        type: command
        run: git reset -q --hard {{ task.base_branch }} && git clean -fdq
        next: refresh

      - id: stuck
        type: end
        status: failed
        reason: The task has changes of its own that conflict with {{ task.base_branch }}

      - id: give-up
        type: end
        status: failed
        reason: "{{ task.base_branch }} is red, and the agent could not mend it"
