"""Finding the copy of a package that a project has installed."""

import re
from pathlib import Path

import pytest

from pi_lsp import system
from pi_lsp.config import load_settings
from pi_lsp.errors import Refusal
from pi_lsp.packages import InstalledPackages, package_of_path
from pi_lsp.workspace import Buffers, Workspace, listing_of
from tests.support.repo import Repo, parse_files

_, *_PARTS = re.split(r"(?m)^== (.+)\n", Path(__file__).with_name("installed.txt").read_text())
CASES = dict(zip(_PARTS[::2], _PARTS[1::2], strict=True))
SAVED = {"clean": lambda text: text, "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n")}


def choose(repo, library, near=None):
    snapshot = Workspace(repo.root, Buffers()).snapshot()
    return InstalledPackages(snapshot, load_settings()[0], near).choose(library)


def files_of(package):
    return sorted(listing_of(package.folder, package.list_files()).files)


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("case", CASES)
def test_the_installed_copy_is_found(repo, home, case, saved):
    """A case's questions are `? library[ in path]: package[ | files]`, or `…: ! refusal`."""
    repo.write({".gitignore": ".venv\nvenv\npy312\nnode_modules\nCargo.lock\nlocal_settings.py\n"})
    for path, text in parse_files(CASES[case]).items():
        owner = Repo(home) if path.startswith("~/") else repo
        owner.write({path.removeprefix("~/"): SAVED[saved](text)})
    questions = re.findall(r"(?m)^\? (\S+)(?: in (\S+))?: (.+)", CASES[case])
    assert len(questions) == CASES[case].count("? ")
    for library, near, expected in questions:
        if expected.startswith("! "):
            with pytest.raises(Refusal, match=re.escape(expected[2:])):
                choose(repo, library, near)
            continue
        name, _, files = expected.partition(" | ")
        package, _ = choose(repo, library, near)
        assert (library, str(package)) == (library, name)
        assert not files or files_of(package) == files.split()


@pytest.mark.parametrize("setting", ["VIRTUAL_ENV", "CONDA_PREFIX", "environment.yml"])
def test_an_environment_elsewhere_comes_after_the_projects_own(repo, home, monkeypatch, setting):
    site = "lib/python3.12/site-packages"
    Repo(home).write({f"envs/lab/{site}/{it}.dist-info/METADATA": "" for it in ("a-1", "b-1")})
    repo.write({f".venv/{site}/a-2.dist-info/METADATA": ""})
    if setting.isupper():
        monkeypatch.setenv(setting, str(home / "envs/lab"))
    else:
        repo.write({setting: "name: lab\n"})
        Repo(home).write({".conda/environments.txt": f"{home}/envs/other\n{home}/envs/lab\n"})
    assert [str(choose(repo, name)[0]) for name in "ab"] == ["a 2", "b 1"]


def test_go_follows_its_saved_settings(repo, home):
    repo.write({"go.mod": "require a.test/b v1.0.0\n"})
    Repo(system.go_config_dir()).write({"env": f"GOMODCACHE={home}/m\n"})
    Repo(home).write({"m/a.test/b@v1.0.0/b.go": ""})
    assert choose(repo, "b")[0].folder == home / "m/a.test/b@v1.0.0"


@pytest.mark.posix
def test_pnpms_links_lead_to_each_members_version(repo):
    def install(member, name, version):
        folder = f"node_modules/.pnpm/{name.replace('/', '+')}@{version}/node_modules/{name}"
        repo.write({f"{folder}/package.json": f'{{"name": "{name}", "version": "{version}"}}'})
        if member:
            link = repo.root / member / "node_modules" / name
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(repo.root / folder)

    repo.write({".gitignore": "node_modules", "api/package.json": "{}", "web/package.json": "{}"})
    install("api", "react", "19.0.0")
    install("web", "react", "18.3.1")
    install("web", "@types/react", "18.3.3")
    install(None, "scheduler", "0.23.0")
    (repo.root / "web/node_modules/api").symlink_to("../../api")

    package, [warning] = choose(repo, "react")
    assert files_of(package) == ["package.json"] and "also has react 18.3.1" in warning
    assert files_of(choose(repo, "react", "web/a.ts")[0]) == [
        "@types+react@18.3.3/node_modules/@types/react/package.json",
        "react@18.3.1/node_modules/react/package.json",
    ]
    assert str(choose(repo, "scheduler")[0]) == "scheduler 0.23.0"
    with pytest.raises(Refusal, match="api in this project"):
        choose(repo, "api")


@pytest.mark.posix
@pytest.mark.parametrize(
    "link", ["node_modules/x", ".venv/lib/python3/site-packages", "vendor/x", "vendor/a.test/x"]
)
def test_a_link_does_not_pass_a_private_folder_off_as_a_package(repo, home, link):
    Repo(home).write(
        {
            "private/package.json": '{"name": "x", "version": "1.0.0"}',
            "private/Cargo.toml": 'package = { name = "x", version = "1.0.0" }',
            "private/x-1.dist-info/RECORD": "package.json,,",
        }
    )
    repo.write(
        {
            "Cargo.lock": 'package = [{ name = "x", version = "1.0.0", source = "r" }]',
            "go.mod": "require a.test/x v1.0.0",
            "vendor/modules.txt": "# a.test/x v1.0.0",
        }
    )
    (repo.root / link).parent.mkdir(parents=True, exist_ok=True)
    (repo.root / link).symlink_to(home / "private")
    with pytest.raises(Refusal):
        choose(repo, "x")


@pytest.mark.parametrize(
    ("path", "package"),
    [
        ("/srv/.venv/lib/python3.9/site-packages/requests/sessions.py", "requests"),
        (r"C:\Python311\Lib\site-packages\six.py", "six"),
        ("/usr/lib/python3/dist-packages/yaml/scanner.py", "yaml"),
        ("/app/node_modules/a/node_modules/@scope/b/lib/c.js", "@scope/b"),
        ("file:///app/node_modules/.pnpm/ky@1.0.0/node_modules/ky/index.js", "ky"),
        ("/u/.cargo/registry/src/index-6f17/tokio-util-0.7.1-rc.1/src/lib.rs", "tokio-util"),
        ("/u/go/pkg/mod/github.com/!burnt!sushi/toml@v1.2.0/a.go", "github.com/BurntSushi/toml"),
        ("github.com/go-chi/chi/v5@v5.0.7/mux.go", "github.com/go-chi/chi/v5"),
        ("/src/app/vendor/golang.org/x/net/http2/frame.go", "golang.org/x/net/http2"),
        ("/usr/lib/ruby/gems/3.2.0/gems/rack-test-2.1.0/lib/rack/test.rb", "rack-test"),
        ("/srv/app/views.py", None),
        ("src/vendor/util.go", None),
    ],
)
def test_a_path_names_its_package(path, package):
    inside = package_of_path(path)
    assert (inside and inside.name) == package
