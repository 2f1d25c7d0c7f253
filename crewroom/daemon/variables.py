"""Which environment variables are more than settings."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase, translate

# Each of these makes some program load code or settings from elsewhere, or send its traffic elsewhere.
GUARDED = (
    # The loader, the C library and shells.
    "LD_* DYLD_* GCONV_PATH GLIBC_* MALLOC_* LOCPATH NLSPATH HOSTALIASES RES_OPTIONS LOCALDOMAIN TERMINFO* "
    "PATH CDPATH FPATH MANPATH HOME USER LOGNAME PWD TMP TEMP TMPDIR TMPPREFIX XDG_* DBUS_* DISPLAY "
    "SHELL *_SHELL SHELLOPTS BASH* ENV ZDOTDIR IFS PS[0-4] PROMPT_COMMAND GLOBIGNORE INPUTRC "
    # Programs that other programs start.
    "*EDITOR VISUAL *PAGER BROWSER LESS* *ASKPASS* *_COMMAND *_CMD *_EXECUTABLE *_WRAPPER *_RSH VIMINIT EXINIT "
    "CC CXX CPP LD AR AS *FLAGS MAKE* CMAKE_* COMPILER_PATH GCC_* CPATH GZIP BZIP2 ZIPOPT UNZIP "
    # Languages and their package managers.
    "NODE_OPTIONS NODE_REPL* NODE_COMPILE_CACHE NODE_V8_COVERAGE NODE_REDIRECT_WARNINGS NODE_ICU_DATA NODE_DEBUG* "
    "NPM_CONFIG_* YARN_* PNPM_* COREPACK_* BUN_* DENO_* JSC_* ELECTRON_* NVM_* VOLTA_* ASDF_* MISE_* "
    "PYTHON* __PYVENV* PYTEST_* PYENV_* PIP_* UV_* CONDA* VIRTUAL_ENV PERL* RUBY* RBENV_* GEM_* BUNDLE_* LUA_* "
    "PHPRC PHP_* TCL* R_PROFILE* R_ENVIRON* R_LIBS* AWKPATH AWKLIBPATH ERL_* JULIA_* CLASSPATH DOTNET_* CORECLR_* "
    "GOPATH GOROOT GOENV GOTOOLCHAIN GOCACHE* CARGO_* RUSTC* RUSTDOC RUSTUP_* "
    "*_OPTIONS *_OPTS *_PATH *_HOME *_CONFIG *_CONFIG_* *_CONF *_PRELOAD KUBECONFIG WGETRC NETRC GNUPGHOME "
    "GIT_* SSH_* SUDO_* DOCKER_* "
    # Where traffic goes, and who is trusted at the far end.
    "*PROXY* SSL* OPENSSL_* NODE_TLS_* *_CA_* GRPC_* OTEL_* *_BASE_URL *_BASEURL *_API_BASE "
    # The coding tools, their providers, and Crewroom.
    "ANTHROPIC_* CLAUDE* MCP_* OPENAI_* CODEX_* OPENCODE* GEMINI_* GOOGLE_* CLOUDSDK_* GCE_* CODE_ASSIST_* VERTEX_* "
    "AWS_ENDPOINT* AWS_CONTAINER_* AWS_EC2_* AWS_*_FILE AWS_PROFILE AWS_*REGION AZURE_* CLOUD_ML_* CLOUDFLARE_*_ID "
    "GITLAB_*_URL *SANDBOX* SEATBELT_* INITIAL_AGENT_MODE DEFAULT_AUTH_REQUEST MODEL_PROVIDER APP_SERVER_LOGS "
    "DISABLE_* DEBUG DEBUG_PORT USER_TYPE USE_*_OAUTH CREWROOM_*"
)

# An agent may bring its own key, and say who writes its commits.
HARMLESS = "*_API_KEY CLAUDE_CODE_OAUTH_TOKEN GIT_AUTHOR_* GIT_COMMITTER_* DOCKER_PASSWORD DOCKER_USERNAME"

# Compiled at start, so that no run waits for it.
guarded, harmless = (re.compile("|".join(map(translate, names.split()))) for names in (GUARDED, HARMLESS))


def matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name.upper(), pattern.upper()) for pattern in patterns)


def is_harmless(name: str) -> bool:
    return bool(harmless.match(name.upper()))


def is_guarded(name: str) -> bool:
    return bool(guarded.match(name.upper())) and not is_harmless(name)
