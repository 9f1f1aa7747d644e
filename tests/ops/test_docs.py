from tests.support.daemon import ROOT
from vincent.model import shapes
from vincent.settings.config import Config


def keys(data, prefix=""):
    for name, value in data.items():
        yield from keys(value, f"{prefix}{name}.") if value and isinstance(value, dict) else [prefix + name]


def test_the_page_lists_every_config_key():
    page = (ROOT / "docs/operations.md").read_text()

    assert [it for it in keys(shapes.to_data(Config(), defaults=True)) if f"`{it}`" not in page] == []
