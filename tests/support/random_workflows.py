"""Random valid workflows, whose steps fail now and then, and leave a record of having run."""

import itertools

from tests.support.steps import agent, command, gate, lane, step

_ATTEMPT = "$VINCENT_TASK_ID $VINCENT_STEP_ID $VINCENT_LOOP_INDEX $VINCENT_STEP_ATTEMPT"
# Notes the start, and a second process of the same step if the first still holds the lock.
WITNESS = (
    f'echo {_ATTEMPT} >> "$HOME/starts"; '
    'exec 9> "$HOME/lock-$VINCENT_TASK_ID-$VINCENT_STEP_ID"; flock -n 9 || echo twice >> "$HOME/overlaps"'
)
SCRIPTS = (
    'echo $VINCENT_STEP_ID >> own-$VINCENT_TASK_ID && cp own-$VINCENT_TASK_ID "$HOME"',
    "echo $VINCENT_TASK_ID > shared",
    "false",
    "test $VINCENT_STEP_ATTEMPT -gt 1",
    "sleep 0.05",
    "test $VINCENT_STEP_ATTEMPT -gt 1 || sleep 1.5",  # It holds the lock for longer than a restart takes.
    "setsid sleep 600 9>&- & sleep 0.2",
)


class Author:
    def __init__(self, rng):
        self._rng = rng
        self._ids = (f"s{number}" for number in itertools.count())

    def steps(self, depth=0):
        kinds = [self._process] * 4 + [self._gate, self._condition, self._parallel, self._loop]
        kinds += [lambda: self._fan_out(depth)] if depth < 2 else []
        return [self._rng.choice(kinds)() for _ in range(self._rng.randint(1, 4 - depth))]

    def _guard(self):
        return self._rng.choice(["true"] * 4 + ["false", "step.attempt < 2", "loop.index == 1", "task.title"])

    def _maybe_guard(self):
        return {"if_": self._guard()} if self._rng.random() < 0.25 else {}

    def _process(self):
        keys = {"max_retries": self._rng.randint(0, 1), "allow_failure": self._rng.random() < 0.2}
        keys |= {"retry_backoff": "10ms"} if self._rng.random() < 0.2 else {}
        keys |= {"check": "true"} if self._rng.random() < 0.1 else {}
        script = f'{WITNESS}; {self._rng.choice(SCRIPTS)} && echo {_ATTEMPT} >> "$HOME/ends"'
        return self._rng.choice([command, agent])(next(self._ids), script, **keys, **self._maybe_guard())

    def _gate(self):
        return gate(next(self._ids), **self._maybe_guard())

    def _condition(self, kind="condition"):
        return step(kind, next(self._ids), if_=self._guard())

    def _parallel(self):
        return step(
            "parallel", next(self._ids), steps=[self._process() for _ in range(3)], **self._maybe_guard()
        )

    def _loop(self):
        body = [self._process(), self._condition(self._rng.choice(["condition", "break"])), self._process()]
        ending = self._rng.choice(["succeed", "block"])
        return step("loop", next(self._ids), count=2, on_exhausted=ending, steps=body, **self._maybe_guard())

    def _fan_out(self, depth):
        lanes = [lane(name, *self.steps(depth + 1), **self._maybe_guard()) for name in "ab"]
        merge = {"strategy": self._rng.choice(["all", "all", "rank"])}
        return step("fan_out", next(self._ids), lanes=lanes, merge=merge, max_retries=self._rng.randint(0, 1))
