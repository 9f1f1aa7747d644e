# vincent run "speed up the parser" --workflow make-it-faster --field measure="python bench.py"
name: make-it-faster
description: Has an agent try one idea after another, and keeps those that lower a number and pass your check.

fields:
  - name: measure
    description: A shell command that prints the number last, such as the seconds that a benchmark took.
    default: make -s bench  # Put this repository's own benchmark here.
  - name: check
    description: A shell command that exits 0 when the code is still right.
    default: make test  # Put this repository's own test command here.

steps:
  - id: faster
    type: loop
    max_iterations: 20
    metric:
      run: "{{ task.fields.measure | raw }}"
      goal: min
      samples: 3   # The median counts.
      patience: 3  # It stops after three passes in a row without gain.
      min_gain: 0  # Set this above the noise of your benchmark.
    steps:
      - id: try
        type: agent
        prompt: |
          {{ task.title }}

          {{ task.description }}

          `{{ task.fields.measure }}` now gives {{ metric.best }}. Make one change that lowers it, and do not
          change how it is measured. End with one line on what you tried.
          {% for it in metric.history %}
          - Pass {{ it.pass }} was {{ 'kept' if it.kept else 'undone' }} ({{ it.why }}): {{ it.tried }}
          {%- endfor %}
        check: "{{ task.fields.check | raw }}"

  - id: tell
    type: notify
    if: steps.faster.status == 'succeeded'
    message: The number went from {{ steps.faster.output.baseline }} to {{ steps.faster.output.best }}.
