"""config.yaml, with the checks that need more than the settings know."""

from vincent.agents import roster
from vincent.settings.config_file import ConfigFile
from vincent.settings.paths import Paths
from vincent.workflow import branch_names


def open_config(paths: Paths) -> ConfigFile:
    return ConfigFile(
        paths.config_file,
        roster.check_config,
        lambda config, report: branch_names.check_template(config.branch_template, report),
    )
