import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

CHECKOUT = Path(__file__).parents[1]


def test_the_lock_pins_every_dependency_and_names_no_index():
    lines = (CHECKOUT / "requirements.lock").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    assert not any(pin.url for pin in pins)
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    for wanted in map(Requirement, project["dependencies"] + extras["dev"] + extras["train"]):
        name = canonicalize_name(wanted.name)
        versions = [each.version for pin in pins if pin.name == name for each in pin.specifier]
        assert versions and all(map(wanted.specifier.contains, versions)), f"Run `make lock`: {wanted}"


def test_the_licences_page_names_every_dependency_and_vendored_folder():
    page = (CHECKOUT / "docs" / "licences.md").read_text()
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    names = [canonicalize_name(Requirement(each).name) for each in project["dependencies"]]
    names += [folder.name for folder in (CHECKOUT / "static" / "vendor").iterdir()]
    assert [name for name in names if name not in page] == []
