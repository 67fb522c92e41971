#!/bin/sh
# Written by `guards install`, and removed by `guards uninstall`.
name=@NAME@
earlier=@EARLIER@

guard() {
    if @IS_INSTALLED@; then
        @COMMAND@ "$@"
    else
        echo @NOTICE@ >&2
        @IF_ABSENT@
    fi
}

other() {
    [ -x "$earlier" ] && [ -z "$GUARDS_PROBE" ] || return 0
    @RUN_EARLIER@ "$@"
}

case $name in
pre-push)
    refs=$(cat)
    { [ -z "$refs" ] || printf '%s\n' "$refs"; } | guard "$@" || exit
    { [ -z "$refs" ] || printf '%s\n' "$refs"; } | other "$@"
    ;;
prepare-commit-msg) other "$@" && guard "$@" ;; # the trailers go in last
*) guard "$@" && other "$@" ;;                  # the gate looks before a formatter does
esac
