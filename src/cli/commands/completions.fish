
# clap's function of this name parses the line to find the subcommand, and gives up at a compiler's flag. A subcommand
# can only be the first word.
function __fish_offload_driver_needs_command
    set -l words (commandline -opc)
    contains -- "$words[2]" $__fish_offload_driver_subcommands; or return 0
    echo $words[2]
    return 1
end
