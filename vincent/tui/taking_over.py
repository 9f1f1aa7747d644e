"""Lends the terminal to a shell or an agent's CLI in a task's worktree, and offers the way back."""

from dataclasses import replace
from functools import partial

from vincent.client import taking_over
from vincent.client.commands import BY_PATH
from vincent.client.commands.actions import TAKING_OVER
from vincent.client.views import task_state
from vincent.client.views.lines import DIM, WARN, Span, paragraph
from vincent.model.replies.actions import TakenOver
from vincent.model.replies.tasks import TaskDetail
from vincent.tui.bindings import Binding
from vincent.tui.dialogs import Confirmation
from vincent.tui.performing import Performer, Target
from vincent.tui.services import Services

_KEYS = {"shell": "w", "attach": "W"}


class TakingOver:
    def __init__(self, services: Services, performer: Performer) -> None:
        self._client, self._background = services.client, services.background
        self._overlays, self._performer = services.overlays, performer

    def bindings(self, subject: Target) -> list[Binding]:
        return [
            Binding([key], TAKING_OVER[name], partial(self._begin, subject, name == "attach"), f"task {name}")
            for name, key in _KEYS.items()
        ]

    def _begin(self, subject: Target, agent: bool) -> None:
        if not subject.task:
            self._overlays.tell(paragraph("Select a task on the board first.", WARN), lasting=True)
            return
        self._overlays.tell(paragraph(f"Taking over task {subject.task['id']}…", DIM))
        take = partial(taking_over.take_over, self._client, subject.task["id"], agent=agent)
        self._background.run(take, self._work_in, self._overlays.complain)

    def _work_in(self, taken: TakenOver) -> None:
        left: list[TaskDetail] = []

        def work() -> None:
            for line in (*taken["warnings"], taking_over.greeting(taken)):
                print(Span(line).text, flush=True)
            left.append(taking_over.work_in(self._client, taken)[0])

        self._overlays.dismiss()
        if self._performer.lend_terminal(work):
            self._offer_back(left[0])

    def _offer_back(self, task: TaskDetail) -> None:
        if not (action := taking_over.way_back(task)):
            self._overlays.tell([task_state.state_line(task)])
            return
        begin, subject = partial(self._performer.begin, BY_PATH[f"task {action}"]), Target(task=task)
        done = replace(subject, values={"done": True})
        ways = [
            Binding(
                ["y"], f"yes: {action} it; the agent is told which files you changed", partial(begin, subject)
            ),
            Binding(["m"], "yes, with a note for the agent", partial(begin, subject, options=True)),
            Binding(["d"], "done: you have finished the step, and only its check runs", partial(begin, done)),
        ]
        question = f"Give task {task['id']} back?"
        self._overlays.open(Confirmation(self._overlays, question, lambda _: paragraph(task["title"]), ways))
