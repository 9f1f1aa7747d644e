"""config.yaml, with the checks that need more than the settings know."""

from vincent.agents import roster
from vincent.model.report import Report
from vincent.settings import providers
from vincent.settings.config import Config
from vincent.settings.config_file import ConfigFile
from vincent.settings.paths import Paths
from vincent.workflow import branch_names
from vincent.workflow.runner_checks import unknown_runner
from vincent.workflow.templates.template import template

_RUNNER_KEYS = {"network": "sandbox", "writable": "sandbox", "args": "slurm", "command": "prefix"}


def open_config(paths: Paths) -> ConfigFile:
    return ConfigFile(
        paths.config_file,
        roster.check_config,
        providers.check_config,
        _check_runners,
        lambda config, report: branch_names.check_template(config.branch_template, report),
    )


def _check_runners(config: Config, report: Report) -> None:
    for name, settings in config.runners.items():
        for key, owner in _RUNNER_KEYS.items():
            if settings.type not in (None, owner) and getattr(settings, key) not in (None, ()):
                report.error(("runners", name, key), f"only a runner of type {owner} takes {key}")
        if settings.type == "prefix" and not settings.command:
            report.error(("runners", name, "command"), "command is required, as a list such as [nice, -n, 9]")
        for index, word in enumerate(settings.command):
            for problem in template(word).problems:
                report.error(("runners", name, "command", index), str(problem))
    if complaint := unknown_runner(config, config.default_runner):
        report.error(("default_runner",), complaint)
