# Sourced, with $root set. Puts Node.js 22 or newer on PATH, installing it into .tools/ if it must.

has_recent_node() {
    command -v npm >/dev/null && node -e 'process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)' 2>/dev/null
}

if ! has_recent_node; then
    if [ ! -x "$root/.tools/node/bin/node" ]; then
        if ! command -v micromamba >/dev/null; then
            echo "These tests need Node.js 22 or newer. Put it, or micromamba, on PATH." >&2
            exit 1
        fi
        micromamba create --yes --quiet --prefix "$root/.tools/node" --channel conda-forge nodejs=22
    fi
    export PATH=$root/.tools/node/bin:$PATH
fi
