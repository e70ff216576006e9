# Completion of limpet for bash. It works with the package bash-completion, and without it.
# shellcheck shell=bash

# Sets `options` and `operands` for the command. An option that takes the next word is followed by a colon and its kind.
_limpet_syntax() {
    options='' operands=''
    # @SYNTAX@
}

# _limpet_offer KIND WORD. A kind is a list of words with commas between them, or a name in capitals.
_limpet_offer() {
    local arguments=(-W "${1//,/ }") processes
    case $1 in
    TEXT) return ;;
    FILE) arguments=(-f) ;;
    DIR) arguments=(-d) ;;
    USER) arguments=(-u) ;;
    PROGRAM) arguments=(-c) ;;
    PID) processes=(/proc/[0-9]*) && arguments=(-W "${processes[*]#/proc/}") ;;
    esac
    [[ ! $1 =~ ^(FILE|DIR|PROGRAM)$ ]] || compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen "${arguments[@]}" -- "$2")
}

# Sets `kind` to that of the option's value, or to nothing.
_limpet_value_of() {
    kind=
    [[ " $options " =~ \ "$1":([^ ]*) ]] && kind=${BASH_REMATCH[1]}
}

# The words from that index on are another program's command line.
_limpet_hand_over() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)); then
        _limpet_offer PROGRAM "$2"
    else
        _limpet_offer FILE "$2"
    fi
}

_limpet() {
    local word=$2 options operands kinds kind='' names i count=0
    _limpet_syntax "${COMP_WORDS[1]}"
    ((COMP_CWORD > 1)) || _limpet_syntax limpet
    read -ra kinds <<<"$operands"
    for ((i = 2; i < COMP_CWORD; i++)); do
        # Bash makes a word of each = and each colon.
        if [[ ${COMP_WORDS[i]} =~ ^[=:]+$ ]]; then
            kind=${kind:-TEXT}
        elif [[ $kind ]]; then
            kind=
        elif [[ ${COMP_WORDS[i]} == -- && ${kinds[*]} == *PROGRAM ]]; then
            _limpet_hand_over $((i + 1)) "$word"
            return
        elif [[ ${COMP_WORDS[i]} == -* ]]; then
            _limpet_value_of "${COMP_WORDS[i]}"
        elif [[ ${kinds[0]} == PROGRAM ]]; then
            _limpet_hand_over "$i" "$word"
            return
        else
            count=$((count + 1))
        fi
    done
    if [[ $kind ]]; then
        _limpet_offer "$kind" "$word"
    elif [[ $word == -* ]]; then
        read -ra names <<<"$options"
        _limpet_offer "${names[*]%%:*}" "$word"
    elif [[ ${kinds[0]-} == FILE ]]; then
        _limpet_offer FILE "$word"
    else
        _limpet_offer "${kinds[count]-TEXT}" "$word"
    fi
}

complete -F _limpet limpet
