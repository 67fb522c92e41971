@HEAD@
# Written by `guards install`, and removed by `guards uninstall`.
@SIGNS@
name=@NAME@
here=${0%/*}
earlier=$here.before-guards/$name # the hook that stood here before
forwarded=                        # the hook in the folder that core.hooksPath would name without Guards

guard() {
    if @IS_INSTALLED@; then
        @COMMAND@ "$@"
    else
        echo @NOTICE@ >&2
        @IF_ABSENT@
    fi
}

find_forwarded() {
    folder=$(git config --local --type=path guards.earlierHooksPath ||
        git config --type=path --get-all core.hooksPath | grep -v '/by-guards$' | tail -n 1)
    forwarded=${folder:-$(git rev-parse --git-common-dir)/hooks}/$name
}

# The earlier hook keeps its name and its depth, and through these links the files that lie beside it.
link_neighbours() {
    [ "${here##*/}" != by-guards ] || return 0 # only shims lie there
    for path in "$here"/* "$here"/.[!.]*; do
        file=${path##*/}
        case $file in *.sample | pre-commit | prepare-commit-msg | applypatch-msg | commit-msg | pre-push) continue ;; esac
        if [ -e "$path" ] && [ ! -L "${earlier%/*}/$file" ] && [ ! -e "${earlier%/*}/$file" ]; then
            ln -s "../${here##*/}/$file" "${earlier%/*}/$file" 2>/dev/null
        fi
    done
}

feed() {
    if [ "$name" = pre-push ]; then
        { [ -z "$refs" ] || printf '%s\n' "$refs"; } | "$@"
    else
        "$@"
    fi
}

others() (
    [ -z "$GUARDS_PROBE" ] || exit 0
    export GUARDS_IN_FRONT="$name" # a runner need not start Guards again
    if [ -x "$earlier" ]; then
        link_neighbours
        feed "$earlier" "$@" || exit
    fi
    if [ -x "$forwarded" ]; then
        feed "$forwarded" "$@"
    elif [ "$name" = pre-push ] && [ ! -e "$earlier" ] && has_large_files; then
        feed git lfs pre-push "$@" # LFS has found no room for its own hook
    fi
)

has_large_files() {
    command -v git-lfs >/dev/null && [ -n "$(ls "$(git rev-parse --git-common-dir)/lfs/objects" 2>/dev/null)" ]
}

# lefthook writes its hooks anew while it runs, if its configuration has changed. Guards then takes its place again.
others_and_stay() {
    others "$@"
    status=$?
    if [ -x "$earlier" ] && ! grep -qs 'guards uninstall' "$0"; then
        guard "$@" </dev/null >/dev/null 2>&1
    fi
    return $status
}

# The others see the message without Guards' trailers, which are put back afterwards.
others_without_trailers() {
    ours='^(Agent-Role|Changed-By|Approved-Change): '
    if ! grep -aqE "$ours" "$1" || [ "$(grep -ac '^Agent-Role: ' "$1")" -gt 1 ]; then # a squash has several blocks
        others "$@"
        return
    fi
    whole=$(cat "$1")
    bare=$(grep -avE "$ours" "$1")
    printf '%s\n' "$bare" >"$1"
    others "$@" || return
    if [ "$(cat "$1")" = "$bare" ]; then
        printf '%s\n' "$whole" >"$1"
    elif grep -aq '[^[:space:]]' "$1"; then
        message=$(grep -avE "$ours" "$1")
        printf '%s\n' "$message" >"$1"
        printf '%s\n' "$whole" | grep -aE "$ours" | while IFS= read -r line; do
            git -c trailer.separators=: interpret-trailers --in-place --no-divider --where=end \
                --if-exists=add --if-missing=add --trailer="$line" "$1" || exit
        done
    fi
}

# The shell reads all that is in braces before it runs any of it, so a runner may replace this file meanwhile.
{
    if @FORWARDS@; then find_forwarded; fi
    case $name in
    pre-commit) guard "$@" && others_and_stay "$@" ;; # the gate looks before a formatter does
    prepare-commit-msg | applypatch-msg) others "$@" && guard "$@" ;; # the trailers go in last
    commit-msg) others_without_trailers "$@" && guard "$@" ;;
    pre-push) refs=$(cat) && feed guard "$@" && others_and_stay "$@" ;;
    *) others "$@" ;;
    esac
    exit
}
