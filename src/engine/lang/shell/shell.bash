# shellcheck shell=bash
# Runs a page's shell steps in one shell. The first two lines of input are the marker and the token
# of notes. For each later one it runs the file `step` in the folder $1, writes its working folder
# and exports to `state`, and replies: the first failure's status and line, the last job, `$?`,
# PIPESTATUS and `$-`. With `set -x` on, the code here sends its own trace to /dev/null.
# It has to work in bash 3.2, which macOS has.
__lessoncheck_folder=$1 __lessoncheck_word=$0 __lessoncheck_count=0
read -r __lessoncheck_marker
read -r __lessoncheck_token
set --
umask 022
shopt -s expand_aliases
# Bash repeats the first character of PS4 for each level of `source`. lessoncheck removes the two
# levels that it adds itself.
PS4=$'\037+ '
exec 86>&1 87<&0 88>&1 89>&2 <"$__lessoncheck_folder/keyboard"

# A student's environment has `python`, even where the system has only `python3`.
command -v python >/dev/null || python() { python3 "$@" 2>&85 85>&-; } 85>&2 2>/dev/null

# If stdin is a file, ripgrep searches that file. In a terminal it would search the folder.
if command -v rg >/dev/null; then
  rg() {
    if [ /dev/fd/0 -ef "$__lessoncheck_folder/keyboard" ]; then command rg "$@" </dev/null 2>&85; else command rg "$@" 2>&85; fi
  } 85>&2 2>/dev/null
fi

# Records the step's first failure, and goes on as a terminal would. The arguments are the status,
# the line, the file and the command. Here and below, passing `$_` as the last argument preserves
# the value that the page's own command left in `$_`.
__lessoncheck_failed() {
  [ "$3" = "$__lessoncheck_folder/step" ] || return 0
  case "$1 $4" in
    # For these commands, status 1 means "no" and is not a failure.
    "1 grep "* | "1 diff "* | "1 cmp "* | "1 test "* | "1 which "* | "1 type "* | "1 ["* | "1 (("*) return 0 ;;
  esac
  if [ "${FUNCNAME[1]}" != source ] || [ "$BASH_SUBSHELL" != 0 ]; then
    __lessoncheck_failed_inside "$1" "$2" "$4"
  elif [ "$__lessoncheck_status" = 0 ]; then
    __lessoncheck_status=$1 __lessoncheck_line=$2
  fi
}

# Records a failure in a function or a subshell, where a variable could be lost. It adds a line to
# `failures`: the step's number, the status, the line of the step's own command, and the command
# that failed.
__lessoncheck_failed_inside() {
  local line=$2 depth=${#FUNCNAME[@]}
  # The outermost two calls are `source`, and the innermost two are this function and its caller.
  [ "$depth" -le 4 ] || line=${BASH_LINENO[depth - 3]}
  builtin printf '%s %s %s %s\n' "$__lessoncheck_count" "$1" "$line" "${3//$'\n'/ }" >>"$__lessoncheck_folder/failures"
}

# Records the failure of a command that the ERR trap ignores, such as one before `&&`. The arguments
# are its status, its line, the number of its statement, and the highest harmless status.
__lessoncheck_link() {
  # After one command of an `&&` list fails, this is called again for each later command.
  if [ "$3" != "$__lessoncheck_statement" ] && [ "$1" -gt "$4" ] && [ "$__lessoncheck_status" = 0 ]; then
    __lessoncheck_status=$1 __lessoncheck_line=$2
  fi
  __lessoncheck_statement=$3
  return "$1"
}

__lessoncheck_return() { return "$1"; }

# Wraps `ls`. If a terminal would show the names in columns, this writes the notes "begin 0" and
# "end 0", in hex, around them.
ls() {
  local word status=0 note=$__lessoncheck_token
  [ /dev/fd/1 -ef /dev/fd/86 ] || note=
  for word in ${1+"$@"}; do
    case $word in --format*) note= ;; --*) ;; -*[1lgnom]*) note= ;; esac
  done
  [ -z "$note" ] || builtin printf '%s626567696e 30\n' "$note"
  command ls ${1+"$@"} 2>&85 || status=$?
  [ -z "$note" ] || builtin printf '%s656e64 30\n' "$note"
  return "$status"
} 85>&2 2>/dev/null

# Prints the single file that a word with a placeholder matches. The arguments are the word as the
# page has it, and then the matches. Any other number of matches is reported in `unresolved`.
__lessoncheck_file() {
  local word=$1
  shift
  if [ $# = 1 ] && [ -e "$1" ]; then
    builtin printf %s "$1"
    return
  fi
  [ -e "${1-}" ] || set --
  builtin printf '`%s` must fit exactly one file, and it fits %s\n' "$word" "$#${1:+: $*}" >|"$__lessoncheck_folder/unresolved"
  builtin printf %s "$word"
} 2>/dev/null

# Prints the working folder and the exports.
__lessoncheck_state() {
  local name
  case $OSTYPE in
    # On Windows, bash has its own spelling of paths, and translates a path only when it passes the
    # path to a program that it starts.
    msys* | cygwin*)
      python -I -c 'import os, sys
fields = [os.getcwd() + "\n", *map("=".join, os.environ.items())]
sys.stdout.buffer.write(os.fsencode(chr(0).join(fields)))' 2>/dev/null || :
      ;;
    *)
      builtin pwd -P 2>/dev/null || :
      builtin printf '\0'
      for name in $(compgen -e); do builtin printf '%s=%s\0' "$name" "${!name-}"; done
      ;;
  esac
}

__lessoncheck_reply() {
  local job=0
  (: "$!") 2>/dev/null && job=${!:-0}
  __lessoncheck_state >|"$__lessoncheck_folder/state"
  builtin printf '%s%s %s %s %s %s %s\n' "$__lessoncheck_marker" "$__lessoncheck_status" "$__lessoncheck_line" "$job" \
    "$__lessoncheck_last" "${__lessoncheck_pipe// /,}" "$__lessoncheck_options" >&88
  builtin printf '%s\n' "$__lessoncheck_marker" >&89
}

trap '[ -z "${__lessoncheck_terminals-}" ] || __lessoncheck_close_terminals' EXIT
# An interrupt ends the step, as Ctrl-C would, and leaves the shell.
trap '[ "${BASH_SOURCE[0]-}" = "$__lessoncheck_folder/loop" ] || return 130' INT

# Starts `typist.py` on the Python $1, and redirects the standard streams to its terminals. If the
# typist does not start, the streams stay as they are.
__lessoncheck_open_terminals() {
  __lessoncheck_terminals=$("$1" -I "$__lessoncheck_folder/typist" "$__lessoncheck_folder/transcript" "$__lessoncheck_token" $$ 2>/dev/null 87<&-) || return 0
  exec 82<&0 83>&1 84>&2 <"${__lessoncheck_terminals% *}" >"${__lessoncheck_terminals% *}" 2>"${__lessoncheck_terminals#* }"
}

# Waits until the typist has forwarded all output and closed its terminals.
__lessoncheck_close_terminals() {
  trap '' HUP
  builtin printf '%send' "$__lessoncheck_token" >"${__lessoncheck_terminals% *}"
  { builtin printf '%send' "$__lessoncheck_token" >&0; read -r _ || :; } 2>/dev/null <>"${__lessoncheck_terminals#* }"
  exec <&82 >&83 2>&84 82<&- 83>&- 84>&-
  __lessoncheck_terminals=
}

# A request is `step`, `last` or `last-prompt`, and then a Python if answers are to be typed.
while IFS=' ' builtin read -r -u 87 __lessoncheck_request __lessoncheck_python; do
  __lessoncheck_terminals=
  [ -z "$__lessoncheck_python" ] || __lessoncheck_open_terminals "$__lessoncheck_python"
  __lessoncheck_status=0 __lessoncheck_line=0 __lessoncheck_statement= __lessoncheck_pipe=
  __lessoncheck_count=$((__lessoncheck_count + 1))
  # An ERR trap that the page has set is kept. Only the step's last status then shows a failure.
  if [ -z "$(trap -p ERR)" ]; then
    set -E
    trap '{ __lessoncheck_failed "$?" "$LINENO" "${BASH_SOURCE[0]-}" "$BASH_COMMAND" "$_"; } 2>/dev/null' ERR
  fi
  # The step finds `$?` and `$_` as the reader's last command left them.
  __lessoncheck_return "$__lessoncheck_last" "$__lessoncheck_word" && : "$_"
  source "$__lessoncheck_folder/step" 87<&- 88>&- 89>&-
  { __lessoncheck_ending=$? __lessoncheck_options=$- && set +x; } 2>/dev/null
  # A line added at the end of the step saves its status, unless an error cut the step short.
  [ -n "$__lessoncheck_pipe" ] || __lessoncheck_last=$__lessoncheck_ending
  [ -z "$__lessoncheck_terminals" ] || __lessoncheck_close_terminals
  IFS=$' \t\n' __lessoncheck_reply
  case $__lessoncheck_request in
    last) exit 0 ;;
    # A reader stays at the prompt, and so does not see what an EXIT trap prints.
    last-prompt) exec >/dev/null 2>&1 && exit 0 ;;
  esac
done
