from html import unescape

from django.utils.html import strip_tags
from hypothesis import given, settings
from hypothesis import strategies as st

from crewroom.web.patch_html import colored, shown_files
from runs.patches import FilePatch, Line, read_patch
from tests.support.repositories import Remote, git


def test_what_git_writes_is_read_as_it_was_meant(tmp_path):
    moved = "".join(f"line {number}\n" for number in range(20))
    folder = Remote(
        tmp_path, {"old name.py": moved, "gone": "x\n", "run.sh": "x\n", "a b/c.txt": "-- a\nkeep\r\nend"}
    ).clone
    (folder / "old name.py").rename(folder / 'né "w".py')
    (folder / "gone").unlink()
    (folder / "run.sh").chmod(0o755)
    (folder / "a b/c.txt").write_bytes(b"++ b\ndiff --git a/x b/x\nkeep\r\nend\xff\n")
    (folder / "图.png").write_bytes(bytes(range(256)))
    (folder / "link").symlink_to("/etc")
    git(folder, "add", "--all")
    git(folder, "diff", "--cached", "--binary", "--find-renames", f"--output={tmp_path}/patch")

    files = read_patch((tmp_path / "patch").read_bytes())

    assert {file.path: file.notes for file in files} == {
        "a b/c.txt": [],
        "gone": ["Deleted"],
        "link": ["New", "Symbolic link"],
        'né "w".py': ["Renamed from old name.py"],
        "run.sh": ["Executable"],
        "图.png": ["New", "Binary"],
    }
    assert [tuple(line) for line in files[0].lines[1:]] == [
        ("removed", 1, None, "-- a"),
        ("added", None, 1, "++ b"),
        ("added", None, 2, "diff --git a/x b/x"),
        ("same", 2, 3, "keep"),
        ("removed", 3, None, "end"),
        ("added", None, 4, "end\ufffd"),
    ]


def added(path, *texts):
    return FilePatch(path, lines=[Line("gap", None, None, "@@"), *(Line("added", None, 1, text) for text in texts)])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.sampled_from(["a.py", "a.html", "a.md", "a.sh", "Makefile"]),
    st.lists(st.text("<>&\"'`#/*\\{}\t a1", max_size=12), max_size=6),
)
def test_colouring_never_changes_or_hides_a_line(path, texts):
    assert [unescape(strip_tags(html)) for html in colored(added(path, *texts))[1:]] == texts


def test_code_is_coloured_and_a_character_that_could_hide_it_is_shown():
    [shown] = shown_files([added("a.py", "def f(): pass  # \u202e")])

    assert '<span class="k">def</span>' in shown.html and "\\u202e" in shown.html


def test_a_page_says_how_much_it_leaves_out():
    first, second = shown_files([added("a.txt", *["x"] * 20_010), added("b.txt", "y")])

    assert (first.left_out, second.left_out) == (11, 2)
