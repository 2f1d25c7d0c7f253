"""Skills and context files as agents pin them."""

from base64 import b64encode

import pytest

from agents.materials import NewSkill, SkillChanges
from agents.models import Skill, StoredFile
from agents.pins import context_files_of, skills_of
from crewroom.actions.agents import accept_changes, reject_changes
from crewroom.actions.skills import create_skill, delete_skill, update_skill
from tests.support.cast import configure, fresh, make_agent
from workspace.errors import Conflict, Forbidden, Invalid

FILES = [
    {"path": "scripts/check.sh", "content": "#!/bin/sh\r\necho é\r\n"},
    {"path": "assets/logo.png", "content_base64": b64encode(b"\x89PNG\0\r\n").decode()},
    {"path": "assets/dos.bat", "content_base64": b64encode(b"echo\r\n").decode()},
]


def notices(text="Read the newest first.", **fields):
    return {"name": "notices", "description": "Legal notices", "content_md": text, **fields}


def texts(agent, version="accepted_version"):
    pins = getattr(fresh(agent), version).config.skills
    return {skill.name: skill.content_md.strip() for skill in skills_of(agent.workspace_id, pins)}


def rewrite(by, skill, text):
    return update_skill(by=by, skill=skill, changes=SkillChanges(content_md=text))


def test_what_is_read_from_pins_and_given_back_changes_nothing(ada, admin):
    skill = notices(files=FILES, license="MIT", metadata={"version": "1.10"})
    files = [{"name": "scale.md", "content": "\ufeffsign\r\n"}, {"name": "a \u200b b.bin", "content_base64": "AP8="}]
    agent = make_agent(ada, "Checker", skills=[skill], context_files=files)
    shared = rewrite(admin, Skill.objects.get(), "Newer.")
    agent = reject_changes(by=ada, agent=agent, number=2)

    skills = [read.model_dump(exclude_defaults=True) for read in skills_of(ada.workspace_id, agent.config.skills)]
    read = context_files_of(ada.workspace_id, agent.config.context_files)
    for given in (skills, ["notices"]):
        assert configure(ada, agent, skills=given, context_files=read[::-1]).latest_version.number == 3

    assert fresh(shared).digest == shared.digest
    assert [file.as_bytes() for file in read] == [b"\0\xff", b"sign\n"]
    assert [file.as_bytes() for file in NewSkill(**skills[0]).files][:2] == [b"echo\r\n", b"\x89PNG\0\r\n"]


def test_an_edit_reaches_the_editors_agents_and_waits_for_other_owners(ada, member):
    skill = create_skill(by=member, new=NewSkill(**notices("First.")))
    own, hidden = (make_agent(by, "Checker", skills=["Notices"]) for by in (member, ada))

    rewrite(member, skill, "Second.")
    assert (texts(own), texts(hidden)) == ({"notices": "Second."}, {"notices": "First."})

    configure(ada, hidden, skills=["notices", notices("Other.", name="other")])
    assert texts(hidden) == {"notices": "First.", "other": "Other."}

    accept_changes(by=ada, agent=hidden, number=fresh(hidden).latest_version.number)
    assert texts(hidden) == {"notices": "Second.", "other": "Other."}


def test_a_differing_inline_skill_updates_the_workspaces_only_for_those_who_may_edit_it(ada, member):
    first, second = (make_agent(ada, name, skills=[notices("First.")]) for name in ("One", "Two"))

    apart = make_agent(member, "Apart", skills=[notices("Milo's.")])
    first = configure(ada, first, skills=[notices("Second.")])

    assert [texts(agent)["notices"] for agent in (first, second, apart)] == ["Second.", "Second.", "Milo's."]
    assert (first.latest_version.number, Skill.objects.get().pin) == (2, first.config.skills[0])


def test_only_its_author_or_an_admin_changes_a_skill_and_agents_outlive_it(ada, admin, member):
    skill = create_skill(by=ada, new=NewSkill(**notices("First.", files=FILES)))
    agent = make_agent(ada, "Checker", skills=["notices"])
    for act in (lambda: rewrite(member, skill, "Mine."), lambda: delete_skill(by=member, skill=skill)):
        with pytest.raises(Forbidden, match="Only Ada Lovelace"):
            act()
    with pytest.raises(Invalid, match="Did you mean notices"):
        make_agent(ada, "Typo", skills=["notice"])

    renamed = update_skill(by=ada, skill=skill, changes=SkillChanges(name="legal"))
    with pytest.raises(Conflict, match="has changed"):
        update_skill(by=ada, skill=skill, changes=SkillChanges(content_md="Late.", digest=skill.digest))
    delete_skill(by=admin, skill=renamed)
    [kept] = skills_of(ada.workspace_id, fresh(agent).config.skills)
    assert (kept.name, kept.content_md, len(kept.files)) == ("legal", "First.\n", 3)

    stored = StoredFile.objects.count()
    unused = create_skill(by=ada, new=NewSkill(**notices("A password.", files=FILES)))
    delete_skill(by=ada, skill=rewrite(ada, unused, "Oops."))
    assert StoredFile.objects.count() == stored
