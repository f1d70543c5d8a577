# shellcheck shell=bash
# Runs a page's shell steps in one shell. The first line of input is the marker. For each later
# one it runs the file `step` in the folder $1, writes its working folder and exports to `state`,
# and replies: status, line, last job.
__lessoncheck_folder=$1
read -r __lessoncheck_marker
set --
exec 87<&0 88>&1 89>&2 </dev/null

# A student's environment has `python`, even where the system has only `python3`.
command -v python >/dev/null || python() { python3 "$@"; }

# Records the step's first failure, and goes on as a terminal would. The last argument is the command.
__lessoncheck_failed() {
  if [ "$3" = "$__lessoncheck_folder/step" ] && [ "$__lessoncheck_status" = 0 ]; then
    case "$1 $4" in
      # These answer "no" with status 1.
      "1 grep "* | "1 diff "* | "1 cmp "* | "1 test "* | "1 ["* | "1 (("*) ;;
      *) __lessoncheck_status=$1 __lessoncheck_line=$2 ;;
    esac
  fi
}

# Prints the one file among the arguments after the first, which is the word as the page has it.
__lessoncheck_file() {
  local word=$1
  shift
  if [ $# = 1 ] && [ -e "$1" ]; then
    printf %s "$1"
    return
  fi
  [ -e "${1-}" ] || set --
  printf '`%s` must fit exactly one file, and it fits %s\n' "$word" "$#${1:+: $*}" >|"$__lessoncheck_folder/unresolved"
  printf %s "$word"
}

__lessoncheck_reply() {
  local name
  {
    printf '%s\0' "$PWD"
    for name in $(compgen -e); do printf '%s=%s\0' "$name" "${!name-}"; done
  } >|"$__lessoncheck_folder/state"
  printf '%s%s %s %s\n' "$__lessoncheck_marker" "$__lessoncheck_status" "$__lessoncheck_line" "${!:-0}" >&88
  printf '%s\n' "$__lessoncheck_marker" >&89
}

while read -r -u 87 __lessoncheck_request; do
  __lessoncheck_status=0 __lessoncheck_line=0
  trap '__lessoncheck_failed "$?" "$LINENO" "${BASH_SOURCE[0]-}" "$BASH_COMMAND"' ERR
  source "$__lessoncheck_folder/step" 87<&- 88>&- 89>&-
  IFS=$' \t\n' __lessoncheck_reply
  if [ "$__lessoncheck_request" = last ]; then exit 0; fi
done
