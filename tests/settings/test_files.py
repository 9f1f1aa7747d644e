"""Settings that the user has written are never passed over in silence."""

import pytest

from vincent.model.errors import InvalidError
from vincent.settings import project_file
from vincent.settings.config_file import ConfigFile, write_starter


def test_a_broken_link_to_the_config_is_neither_replaced_nor_taken_for_the_defaults(tmp_path):
    (link := tmp_path / "config.yaml").symlink_to(tmp_path / "dotfiles/config.yaml")
    write_starter(link)
    assert link.is_symlink()
    with pytest.raises(InvalidError, match=r"links to the missing .*dotfiles"):
        ConfigFile(link)


def test_a_config_that_cannot_be_read_for_a_while_is_kept_and_then_well_again(tmp_path):
    (target := tmp_path / "real.yaml").write_text("max_task_tokens: 9")
    (link := tmp_path / "config.yaml").symlink_to(target)
    config = ConfigFile(link)

    away = target.rename(tmp_path / "away")
    assert config.current().max_task_tokens == 9
    assert "cannot read" in config.error

    away.rename(target)
    assert config.current().max_task_tokens == 9
    assert config.error is None


def test_a_project_file_with_the_other_ending_is_refused(tmp_path):
    (tmp_path / ".vincent").mkdir()
    (misnamed := tmp_path / ".vincent/project.yml").write_text("check: make test")
    with pytest.raises(InvalidError, match=r"rename it to project\.yaml"):
        project_file.read(tmp_path)

    misnamed.rename(misnamed.with_suffix(".yaml"))
    assert project_file.read(tmp_path).check == "make test"
