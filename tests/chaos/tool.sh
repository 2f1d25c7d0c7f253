# A command tool that keeps a ledger of its own. The digest of its prompt says which run it is.
ledger=$1 suite=$2
text=$(cat; echo .)
prompt=$(printf %s "${text%.}" | sha256sum | cut -c1-64)
set -- $(echo "$text" | sed -n 's/^Manner: //p')
takes=$1 calls_on=$2
start=$(cat /proc/sys/kernel/random/uuid)
setsid tail --pid="$suite" --follow "$0" </dev/null >/dev/null 2>&1 &  # a grandchild that must not outlive the run
echo "start $start $(date +%s.%N) $prompt $!" >>"$ledger"
echo "Working." >&2
sleep "$takes"
echo "${calls_on:+@$calls_on }answer $start"
echo "end $start $(date +%s.%N)" >>"$ledger"
