import pytest

from crewroom.daemon.calls import Call
from crewroom.daemon.folder_rule import stays_inside
from crewroom.daemon.profiles import PROFILES, Profile


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path.resolve() / "work"
    (folder / "a" / "b").mkdir(parents=True)
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "file").touch()
    (folder / "out").symlink_to(tmp_path / "outside")
    (folder / "dangling").symlink_to(tmp_path / "nothing")
    (folder / "deep").symlink_to(folder / "a" / "b")
    (folder / "innocent").symlink_to(folder / ".claude")
    (folder / "twin").hardlink_to(tmp_path / "outside" / "file")
    return folder


def edit(*paths, **fields):
    return Call(id="1", **{"kind": "edit", "locations": list(paths), **fields})


@pytest.mark.parametrize("path", ["new.py", "{}/new/deeper.py", "a/../c", "deep/x", ".gitignore", ".env.example"])
def test_an_edit_inside_is_allowed(folder, path):
    assert stays_inside(edit(path.format(folder)), Profile(), folder)


@pytest.mark.parametrize(
    "path",
    [
        *["../x", "{}-other/x", "out/x", "out/../x", "deep/../../x", "dangling", "twin"],
        *["~/x", "$HOME/x", " /etc/x", "@/etc/x", "file:///etc/x", "a\0b", ""],
        *[".claude/settings.json", "a/.GIT/config", ".opencode/plugin/x.js", "opencode.json", ".mcp.json", ".env"],
        *[".codex/config.toml", ".gemini/settings.json", "innocent/settings.json"],
    ],
)
def test_any_other_path_makes_the_whole_edit_ask(folder, path):
    assert not stays_inside(edit("fine.py", path.format(folder)), Profile(), folder)


def test_settings_may_be_read(folder):
    assert stays_inside(edit(".git/config", kind="read"), Profile(), folder)


@pytest.mark.parametrize(
    ("profile", "call"),
    [
        (Profile(), edit()),
        (Profile(), edit("a", kind="execute")),
        (Profile(), edit("a", kind="read", input={"command": "cat a; id"})),
        (Profile(), edit("a", input={"files": [{"movePath": "../a"}]})),
        (PROFILES["codex"], edit("a", kind="read")),
        (PROFILES["claude"], edit("a", name="Bash")),
    ],
)
def test_a_call_that_may_do_more_than_it_names_asks(folder, profile, call):
    assert not stays_inside(call, profile, folder)


@pytest.mark.parametrize(
    ("arguments", "allowed"),
    [
        ({"pattern": "**/*.py"}, True),
        ({"pattern": "*", "path": "a"}, True),
        ({"pattern": "*", "path": "out"}, False),
        ({"pattern": "../*"}, False),
        ({"pattern": "{a,/etc}/*"}, False),
        (None, False),
    ],
)
def test_a_search_may_cover_the_folder(folder, arguments, allowed):
    assert stays_inside(Call(id="1", name="Glob", input=arguments), PROFILES["claude"], folder) is allowed
