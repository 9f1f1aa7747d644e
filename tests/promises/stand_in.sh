# Stands in for git: counts the daemon's own calls, and holds or limits one of them. Git itself does the work,
# so whatever a fault leaves behind is real. faults.py puts `state` and `git` above this line.

# Tells the test that the moment has come, once, and waits. Succeeds if the test says that git is to fail.
hold() {
    (set -C && true >"$state/struck") 2>/dev/null || return 1
    echo "$STAND_IN_CALL $STAND_IN_PID" >>"$state/reached"
    read -r verdict <"$state/go" && [ "$verdict" = fail ]
}

fail() {
    echo "fatal: Cannot allocate memory" >&2
    exit 128
}

if [ "$1" = --as-filter ]; then
    true >"$state/$2-$STAND_IN_CALL"
    [ "$3" != hold ] || hold
    exec cat
fi

{ read -r daemon first moment <"$state/plan"; } 2>/dev/null && [ "$daemon" = "$PPID" ] || exec "$git" "$@"

# A call's number is its line in this file, which holds even when two calls come at once.
echo $$ >>"$state/calls"
call=0
while read -r pid && call=$((call + 1)) && [ "$pid" != $$ ]; do :; done <"$state/calls"
printf '%s\n' "$*" >"$state/call-$call"
[ "$call" -ge "$first" ] && [ ! -e "$state/struck" ] || exec "$git" "$@"

export STAND_IN="$0" STAND_IN_CALL="$call" STAND_IN_PID=$$
filter='"$STAND_IN" --as-filter'
case $moment in
survey) set -- -c "filter.hold.smudge=$filter writing pass" -c "filter.hold.clean=$filter reading pass" "$@" ;;
writing) set -- -c "filter.hold.smudge=$filter writing hold" "$@" ;;
reading) set -- -c "filter.hold.clean=$filter reading hold" "$@" ;;
before) hold && fail ;;
after)
    "$git" "$@"
    status=$?
    hold && fail
    exit $status
    ;;
torn) # The kernel kills git in the middle of a large file.
    (ulimit -c 0 && ulimit -f 32 && exec "$git" "$@")
    status=$?
    [ $status -le 129 ] || hold
    exit $status
    ;;
filling) trap '' XFSZ && ulimit -f 32 ;;
full) trap '' XFSZ && ulimit -f 0 ;;
esac
exec "$git" "$@"
