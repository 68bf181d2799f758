# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completion for perfgroup(1). Subcommands, options and names come from the program itself.

# _perfgroup_offer HEAD TYPED: offer HEAD and each input line that starts with TYPED. Not compgen
# -W, which would expand names that other users chose.
_perfgroup_offer() {
	local word

	while IFS= read -r word; do
		[[ $word != "$2"* ]] || COMPREPLY+=("$1$word")
	done
}

_perfgroup_subcommands() { "$1" help | awk '/^  [a-z]/ { print $1 }'; }
_perfgroup_options() { "$1" help "$2" 2>/dev/null | awk '/^  -/ { print $1, $2 }'; }

# The last item of a list, or of a group in braces.
_perfgroup_list() {
	local last=${1##*[,\{]}

	_perfgroup_offer "${1%"$last"}" "$last"
	__ltrim_colon_completions "$1"
}

_perfgroup_cgroups() {
	# Only names that need no quoting.
	find /sys/fs/cgroup -mindepth 1 -type d -printf '%P\n' 2>/dev/null |
		grep -x '[[:alnum:]_./@:-]*'
}

# The value of the option $2. Fails if the option takes none.
_perfgroup_value() {
	local program=$1 option=$2 subcommand=$3 cur=$4 formats=(json)

	case $option in
	-e | --event | --encode)
		_perfgroup_list "$cur" < <("$program" events 2>/dev/null | awk '$2 != "metric" { print $1 }')
		;;
	-M | --metrics)
		_perfgroup_list "$cur" < <("$program" events 2>/dev/null | awk '$2 == "metric" { print $1 }')
		;;
	--clock) _perfgroup_offer '' "$cur" < <(printf '%s\n' monotonic boottime realtime) ;;
	-G | --cgroup | --blame) _perfgroup_list "$cur" < <(_perfgroup_cgroups) ;;
	-p | --pid | -t | --tid) _perfgroup_list "$cur" < <(cd /proc && printf '%s\n' [0-9]*) ;;
	-o | --output) _filedir ;;
	--rotate) _perfgroup_offer '' "$cur" <<<off ;;
	--readers) _perfgroup_offer '' "$cur" < <(compgen -g) ;;
	--format)
		[[ $subcommand == @(list|doctor) ]] || formats+=(table csv prometheus trace)
		[[ $subcommand != @(stat|read|watch) ]] || formats+=(raw)
		_perfgroup_offer '' "$cur" < <(printf '%s\n' "${formats[@]}")
		;;
	*) _perfgroup_options "$program" "$subcommand" | grep -qx -- "${option//[^a-zA-Z-]/} [A-Z].*" ;;
	esac
}

_perfgroup() {
	# shellcheck disable=SC2034 # _init_completion sets them all
	local cur prev words cword i

	_init_completion -n : || return
	if ((cword == 1)) || [[ ${words[1]} == help ]]; then
		_perfgroup_offer '' "$cur" < <(_perfgroup_subcommands "$1" && echo help)
		return
	fi
	for ((i = 2; i < COMP_CWORD; i++)); do
		if [[ ${words[1]} == stat && ${COMP_WORDS[i]} == -- ]]; then
			_command_offset $((i + 1))
			return
		fi
	done
	if [[ $prev == -* ]] && _perfgroup_value "$1" "$prev" "${words[1]}" "$cur"; then
		return
	fi
	if [[ $cur == -* ]]; then
		_perfgroup_offer '' "$cur" < <(_perfgroup_options "$1" "${words[1]}" | cut -d' ' -f1)
		return
	fi
	case ${words[1]} in
	read | watch | dump | top | enable | disable | delete)
		# A press of Tab should not load the module.
		[[ -e /dev/perfgroup ]] || return 0
		_perfgroup_offer '' "$cur" < <("$1" list 2>/dev/null | awk 'NR > 1 { print $1 }')
		;;
	apply | report) _filedir ;;
	events) _perfgroup_value "$1" -e events "$cur" ;;
	esac
}

complete -F _perfgroup perfgroup
