"""Skills as people really write, save and pack them."""

import stat
from io import BytesIO
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile, ZipInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.materials import NewSkill
from agents.skill_md import write_skill_md
from crewroom.integrations.skills.catalogue import catalogue
from crewroom.integrations.skills.uploads import skills_in_file
from workspace.errors import Problem

TEXT = "---\nname: notices\ndescription: Annonces légales\n---\n\n# Lire\nLa plus récente d'abord.\n"
CLEAN = {"SKILL.md": TEXT, "scripts/é.sh": "#!/bin/sh\necho\n", "logo.png": b"\x89PNG\r\n\0"}


def zipped(files, how=ZIP_DEFLATED):
    with ZipFile(packed := BytesIO(), "w", how) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return packed.getvalue()


def under(folder, files=CLEAN):
    return {folder + path: content for path, content in files.items()}


def link(path):
    member = ZipInfo(path)
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


def read(files):
    return skills_in_file(files if isinstance(files, bytes) else zipped(files), "Their Name.zip")


def from_a_mac():
    """Names are decomposed, and not marked as UTF-8."""
    files = {"n/": "", "__MACOSX/n/._SKILL.md": "x", "n/.DS_Store": "x"} | under("n/")
    files["n/scripts/e??.sh"] = files.pop("n/scripts/é.sh")
    return zipped(files).replace(b"e??.sh", "e\u0301.sh".encode())


@pytest.mark.parametrize(
    "files",
    [
        under("notices/"),
        under("repository-main/skills/notices/") | {"repository-main/README.md": "x", link("CLAUDE.md"): "README.md"},
        under("a/") | under(".claude/skills/a/"),
        from_a_mac(),
        {f"n\\{path.replace('/', '\\')}": content for path, content in CLEAN.items()} | {"n\\scripts\\": ""},
        {
            path: f"\ufeff{text.replace('\n', '\r\n')}" if isinstance(text, str) else text
            for path, text in CLEAN.items()
        },
        CLEAN | {".git/config": "x", "scripts/__pycache__/a.pyc": "x", "Thumbs.db": "x"},
        CLEAN | {"SKILL.md": "\n" + TEXT.replace("notices", "'Notices'").replace("Annonces ", ">\n  Annonces\n  ")},
        CLEAN | {"SKILL.md": TEXT.replace(": ", ":\xa0")},
        {path.lower(): content for path, content in CLEAN.items()},
    ],
)
def test_a_skill_as_people_pack_it_reads_as_a_clean_one(files):
    [clean] = read(CLEAN).skills

    assert (read(files).skills, read(files).notes) == ([clean], [])
    assert (clean.name, clean.description) == ("notices", "Annonces légales")
    assert {file.path: file.as_bytes() for file in clean.files} == {
        "logo.png": b"\x89PNG\r\n\0",
        "scripts/é.sh": b"#!/bin/sh\necho\n",
    }


def test_of_several_skills_each_has_its_own_files_and_what_is_left_out_is_told():
    loose = "---\nname: loose\ndescription: Use when: asked\nargument-hint: [a] [b]\nallowed-tools: Bash\n---\nText"
    files = under("a/") | {"a/inner/SKILL.md": loose, "a/inner/.claude-plugin/plugin.json": "{}"}

    found = read(files | {"SKILL.md": "# No front matter", "b/SKILL.md": b"\xff\xfe"})

    assert {(skill.name, skill.description, len(skill.files)) for skill in found.skills} == {
        ("their-name", "No front matter", 0),
        ("notices", "Annonces légales", 2),
        ("loose", "Use when: asked", 0),
    }
    told = " ".join(found.notes)
    assert all(words in told for words in ("allowed-tools", "plugin.json", "b: SKILL.md is not UTF-8"))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (CLEAN | {"../outside": "x"}, "leads out"),
        (CLEAN | {"a\\..\\..\\outside": "x"}, "leads out"),
        (CLEAN | {"/outside": "x"}, "leads out"),
        (CLEAN | {link("key"): "../outside"}, "key is a link"),
        (CLEAN | {"LOGO.png": "x"}, "Two files or folders"),
        (CLEAN | {"scripts": "x"}, "Two files or folders"),
        (lambda: CLEAN | {"zeros": bytes(11 * 2**20)}, "at most 10 MiB"),
        (lambda: {f"{n}/{path}": bytes(11 * 2**20) for n in range(6) for path in ["SKILL.md"]}, "over 50 MiB"),
        (CLEAN | {str(number): "" for number in range(501)}, "at most 500 files"),
        (zipped(CLEAN, ZIP_BZIP2), "unusual way"),
        (zipped(CLEAN)[:-30], "damaged"),
        ({"README.md": "x"}, "no SKILL.md"),
        (b"---\nname: a\nb: &b [x, x]\nc: [*b, *b]\n---\n", "no aliases"),
        (b"---\nname: a\nb: " + b"[" * 5000 + b"\n---\n", "20 levels"),
        (b"---\nname: a\n# Text", "three hyphens"),
        (b"---\nname: a\ndescription: 'open\n---\n", "not valid YAML at line"),
        ("---\nname: 技能\n---\n".encode(), "Latin letters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(files, cause):
    with pytest.raises(Problem, match=cause):
        read(files() if callable(files) else files)


texts = st.text(st.sampled_from('-:"\\\n\r #aé\ufeff\x7f\x85😀'), max_size=30)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(texts, texts, st.dictionaries(texts, texts, max_size=2))
def test_a_skill_written_as_skill_md_reads_back_the_same_and_no_text_becomes_a_field(description, body, metadata):
    skill = NewSkill(name="a--b", description=f"{description}\nhooks: x", content_md=body, metadata=metadata)
    written = write_skill_md(skill.model_dump(exclude={"content_md", "files"}), skill.content_md)

    assert read(written.encode()).skills == [skill] == [NewSkill(**skill.model_dump())]
    assert not read(written.encode()).notes and "---" not in written[3:].partition("\n---\n")[0]


def test_each_skill_of_the_catalogue_says_when_to_use_it():
    assert len(catalogue()) >= 15
    assert [name for name, skill in catalogue().items() if ". Use " not in skill.description] == []
