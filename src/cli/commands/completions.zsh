
# clap's function completes no flag after an argument, and knows no compiler's flags. So it is shown only the
# subcommand, the flag whose value is being typed, and the current word.
_offload-driver() {
    local -a kept=($words[1])
    local -i position=CURRENT is_subcommand=0
    (( position > 2 && $_offload_driver_subcommands[(Ie)$words[2]] )) && is_subcommand=1
    (( is_subcommand )) && kept+=($words[2])
    [[ $words[position-1] = --* && $words[position-1] != *=* && $words[position] != -* ]] && kept+=($words[position-1])
    words=($kept "$words[position]")
    CURRENT=$#words
    if (( is_subcommand )) || [[ $words[CURRENT] = -* ]]; then
        _offload_driver "$@"
    elif (( position == 2 )); then
        _offload_driver_commands
        _files
    else
        (( $#kept > 1 )) && _offload_driver "$@" || _files
    fi
}

if [ "$funcstack[1]" = "_offload-driver" ]; then
    _offload-driver "$@"
else
    compdef _offload-driver offload-driver
fi
