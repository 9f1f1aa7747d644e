"""Workflow steps as data. A key that Python reserves is written with a trailing underscore."""


def step(kind, id, **keys):
    return {"id": id, "type": kind, **{key.removesuffix("_"): value for key, value in keys.items()}}


def command(id, run, **keys):
    """Not retried, unless the test says so."""
    return step("command", id, run=run, **{"max_retries": 0, **keys})


def agent(id, prompt, **keys):
    return step("agent", id, prompt=prompt, **{"max_retries": 0, **keys})


def gate(id="gate", **keys):
    return step("manual", id, **keys)


def lane(id, *steps, **keys):
    return {"id": id, "steps": list(steps), **{key.removesuffix("_"): value for key, value in keys.items()}}


def rows(task, *keys):
    """A task's attempts in the order in which they began, as tuples of step id, state and `keys`."""
    runs = sorted(task["steps"], key=lambda run: run["id"])
    return [(run["step_id"], run["state"], *(run[key] for key in keys)) for run in runs]
