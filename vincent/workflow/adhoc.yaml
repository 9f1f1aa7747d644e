name: adhoc
description: One agent step, prompted with the task's title and description. It does not retry or commit.
steps:
  - id: run
    type: agent
    max_retries: 0
    prompt: |-
      {{ task.title }}{% if task.description %}

      {{ task.description }}{% endif %}
