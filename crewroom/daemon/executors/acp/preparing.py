"""What an ACP tool is started with, for a run and for a probe alike."""

import json
from pathlib import Path

from crewroom.daemon.environment import passwords_in
from crewroom.daemon.profiles.base import Place, Profile, Setup
from crewroom.daemon.profiles.sign_in import link_sign_in, secrets_in, secrets_in_file
from crewroom.masking import Masker


def prepare(profile: Profile, place: Place, masker: Masker) -> Setup:
    place.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    setup = profile.set_up(place)
    masker.add([*setup.secrets, *secrets_in(setup.sign_in), *passwords_in(setup.sign_in.values())])
    mask_sign_in(setup, masker)
    for original in setup.shared_files.values():
        place.keys.watch(original)
    if not place.keys.conceals:
        link_sign_in(setup.shared_files)
        return setup
    for private, original in setup.shared_files.items():
        place.write(str(private.relative_to(place.home)), json.dumps(copy := place.keys.copy_of(original)))
        if not copy:
            private.unlink()
    named = {name: place.keys.stand_in(setup.sign_in[name]) for name in setup.key_variables if name in setup.sign_in}
    setup.sign_in = place.keys.conceal(setup.sign_in) | named
    return setup


def mask_sign_in(setup: Setup, masker: Masker) -> None:
    for file in setup.shared_files.values():
        masker.add(secrets_in_file(file))


def git_guards(folder: Path) -> dict[str, str]:
    """Tools run git unasked, and git runs programs that a repository's settings name.

    So it must find neither a repository above the folder, nor a bare one made in it out of ordinary files.
    """
    return {
        "GIT_CEILING_DIRECTORIES": str(folder.parent),
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "safe.bareRepository",
        "GIT_CONFIG_VALUE_0": "explicit",
    }
