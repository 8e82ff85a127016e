import pytest
from click.testing import CliRunner

from a2a_codemods.cli import main

RAISED = ">=1.4.1,<2"


@pytest.mark.parametrize(
    ("name", "line", "old", "new"),
    [
        ("pyproject.toml", 'dependencies = ["a2a-sdk[grpc,sql]{}", "x<1"]', ">=0.3.0,<0.4", RAISED),
        ("pyproject.toml", "  \"A2A_SDK{} ; python_version > '3.9'\",  # why", "~=0.3", RAISED),
        (
            "pyproject.toml",
            '[tool.poetry.dependencies]\na2a-sdk = {{version = "{}", extras = ["grpc"]}}',
            "^0.3",
            RAISED,
        ),
        ("pyproject.toml", 'dependencies = ["a2a-sdk{}"]', ">=1.0", ">=1.0"),
        ("pyproject.toml", 'dependencies = ["a2a-sdk-extras{}"]', "<1", "<1"),
        ("pyproject.toml", 'keywords = ["a2a-sdk{}"]', "", ""),
        ("requirements.txt", "a2a-sdk{}", "", RAISED),
        ("requirements/dev.in", "a2a-sdk[all]{}  # pinned\r", "==0.3.26", "==1.4.1"),
        ("requirements.txt", "# a2a-sdk{}", "==0.3.1", "==0.3.1"),
        ("setup.py", "setup(install_requires=['a2a-sdk{}'])", "<1", RAISED),
        ("script.py", "print('a2a-sdk{}')", "<1", "<1"),
    ],
)
def test_the_requirement_is_raised(name, line, old, new, project, codemod):
    path = project({name: f"{line.format(old)}\n".encode()}) / name
    assert codemod(".").exit_code == 0
    assert path.read_bytes().decode() == f"{line.format(new)}\n"


def test_a_requirement_with_hashes_is_manual(project, codemod):
    locked = "a2a-sdk==0.3.26 \\\n    --hash=sha256:00\n"
    path = project({"requirements.txt": locked}) / "requirements.txt"
    assert codemod(".").exit_code == 1
    assert path.read_text() == locked


def test_what_the_old_sdk_installed_is_not_lost(project, codemod):
    root = project(
        {"requirements.txt": "a2a-sdk[http-server]\n", "a.py": "import fastapi\nimport httpx_sse\n"}
    )
    assert "no longer installs httpx-sse" in codemod(".").output
    assert (root / "requirements.txt").read_text() == f"a2a-sdk[fastapi,http-server]{RAISED}\n"


def test_an_installed_package_that_pins_the_sdk_is_named(project, codemod):
    metadata = "Name: framework\nVersion: 1\nRequires-Dist: a2a-sdk<0.4,>=0.3\n"
    project(
        {
            "requirements.txt": "a2a-sdk\n",
            ".venv/pyvenv.cfg": "",
            ".venv/lib/python3/site-packages/framework-1.dist-info/METADATA": metadata,
        }
    )
    warning = codemod(".").stderr
    assert "The installed framework requires a2a-sdk<0.4,>=0.3" in warning
    assert "a2a_shims" in warning


def test_a_script_with_no_dependency_file_hears_what_is_no_longer_installed(tmp_path):
    script = tmp_path / "main.py"
    script.write_text("import httpx_sse\nfrom a2a.types import Role\nrole = Role.user\n")
    assert "no longer installs httpx_sse" in CliRunner().invoke(main, [str(script)]).output
    migrated = script.read_text()
    assert migrated.startswith("# TODO(a2a-migrate): requirements behaviour differs: a2a-sdk no")
    assert CliRunner().invoke(main, [str(script)]).output.count("no longer installs") == 1
    assert script.read_text() == migrated
