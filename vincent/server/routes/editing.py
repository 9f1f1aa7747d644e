"""config.yaml and workflow files as text, to edit. Only valid text is saved."""

from dataclasses import dataclass
from typing import Annotated

from vincent.engine.actions import checkouts
from vincent.model.errors import ConflictError, NotFoundError
from vincent.model.replies.web import EditedFile, Starter
from vincent.model.rules import max_bytes
from vincent.model.text import slug
from vincent.model.units import MIB
from vincent.server.exchange import LARGE_BODY, Reply, Request, Route, document
from vincent.server.routes.resource import Resource
from vincent.settings import editing
from vincent.settings.config_file import ConfigFile
from vincent.workflow import definition, registry
from vincent.workflow.loading import parse
from vincent.workflow.starters import starters


@dataclass(frozen=True, kw_only=True)
class _Text:
    text: Annotated[str, max_bytes(MIB)]


@dataclass(frozen=True, kw_only=True)
class _Save(_Text):
    version: Annotated[str, max_bytes(255)]


@dataclass(frozen=True)
class EditingRoutes(Resource):
    config: ConfigFile

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/config/file", lambda _: document(editing.read(self.services.paths.config_file))),
            Route("PUT", "/config/file", self._save_config, LARGE_BODY),
            Route("POST", "/config/validate", self._validate_config, LARGE_BODY),
            Route("GET", "/workflows/file", self._read_workflow),
            Route("PUT", "/workflows/file", self._save_workflow, LARGE_BODY),
            Route("GET", "/workflows/starters", _starters),
        ]

    def _validate_config(self, request: Request) -> Reply:
        return document(definition.report_document(self.config.examine(request.body(_Text).text)[1]))

    def _save_config(self, request: Request) -> Reply:
        edit, path = request.body(_Save), self.services.paths.config_file
        self.config.examine(edit.text)[1].raise_errors(path.name)
        return document(editing.save(path, edit.text, edit.version, 0o600))

    def _read_workflow(self, request: Request) -> Reply:
        name, known = request.text("name"), self.services.expander(self.project_in_query(request)).registry
        if (entry := known.find(name)) is None:
            raise NotFoundError(known.not_found(name))
        built_in = EditedFile(path="", text="" if entry.file else entry.parsed.text, version="")
        return document(editing.read(entry.file) if entry.file else built_in)

    def _save_workflow(self, request: Request) -> Reply:
        """With `name` it replaces that workflow's file. Without, it writes a new one."""
        edit, project, catalog = request.body(_Save), self.project_in_query(request), self.services.catalog()
        parsed, known = parse(edit.text), self.services.expander(project).registry
        parsed.validate(catalog.config, catalog).raise_errors("the workflow is invalid")
        folder = registry.project_directory(project.path) if project else self.services.paths.workflows
        edited = known.find(request.query.get("name", ""))
        path = edited.file if edited and edited.file else folder / f"{slug(parsed.name) or 'workflow'}.yaml"
        if path.parent == self.services.paths.workflows:  # A project's workflow would hide a global namesake.
            known = self.services.expander(None).registry
        elif project:  # Or the save would make the directory of a repository that has gone.
            checkouts.of_project(self.services, project)
        namesake = known.find(parsed.name)
        if namesake and namesake.file and namesake.file != path and namesake.file.parent == path.parent:
            raise ConflictError(f"{namesake.file} has the name {parsed.name!r} already", reason="name_taken")
        return document(editing.save(path, edit.text, edit.version, 0o644))


def _starters(_: Request) -> Reply:
    return document([Starter(name=name, text=text) for name, text in starters().items()])
