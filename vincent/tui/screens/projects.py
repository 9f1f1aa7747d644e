"""The registered repositories."""

from collections import Counter

from vincent.client.views import projects
from vincent.client.views.lines import BOLD, DIM, Line, Span
from vincent.model.replies.projects import ProjectReply
from vincent.tui.bindings import Binding, hint
from vincent.tui.canvas import Canvas
from vincent.tui.cells import all_wrapped
from vincent.tui.performing import Target
from vincent.tui.screens.listing import ListingScreen


def project_subject(project: ProjectReply | None) -> Target:
    if not project:
        return Target()
    return Target({"project": project["id"]}, {"project": f"the project {project['name']}"})


class Projects(ListingScreen):
    def subject(self) -> Target:
        return project_subject(self._project())

    def bindings(self) -> list[Binding]:
        key_for = self._performer.key_for
        found = [key_for(["a"], "project add", Target(), "add")]
        if project := self._project():
            subject = self.subject()
            settings = Target({**subject.values, **project}, subject.names)
            found += [
                key_for(["e", "enter"], "project set", settings, "edit"),
                key_for(["x"], "project rm", subject, "remove"),
            ]
        return [*found, *self._moves()]

    def draw(self, canvas: Canvas, title: Line) -> None:
        if not (project := self._project()):
            canvas.box(title).put_centred(
                [[Span("No projects yet.", BOLD)], [], hint("a", " adds a repository")]
            )
            return
        rest = self._draw_table(canvas, title, projects.listing(self._daemon.projects, canvas.width - 4))
        name, *facts = projects.detail(project, rest.width - 4)
        states = Counter(
            it["state"] for it in self._daemon.tasks.values() if it["project_id"] == project["id"]
        )
        tally = ", ".join(f"{count} {state}" for state, count in states.most_common()) or "No tasks."
        inside = rest.box(name, focused=False).inset()
        inside.put_all(all_wrapped([*facts, [], [Span(tally, DIM)]], inside.width))

    def _project(self) -> ProjectReply | None:
        return self._selection.among(self._daemon.projects)
