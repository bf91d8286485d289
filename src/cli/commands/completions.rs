//! Shell completions: clap_complete's scripts, mended where they fail on this command line.
//! zsh and fish complete a subcommand's arguments only where it comes first, and not after a leading `--format`.

use clap::builder::PossibleValuesParser;
use clap::{CommandFactory, Subcommand, ValueHint};
use clap_complete::Shell;

use crate::cli::options::{Cli, Command, PlanOptions};
use crate::gpu::Arch;

pub(crate) fn bash() -> Vec<u8> {
    // A hyphen in the program's name is spelt in two ways, and no subcommand completes.
    script(Shell::Bash, Cli::command()).replace("offload__subcmd__driver", "offload__driver").into_bytes()
}

pub(crate) fn fish() -> Vec<u8> {
    // The script parses the line to find the subcommand, and gives up at a compiler flag or a flag that awaits its
    // value. So only the first word is taken for one.
    let by_first_word = format!(
        r#"
function __fish_offload_driver_needs_command
    set -l words (commandline -opc)
    contains -- "$words[2]" {}; or return 0
    echo $words[2]
    return 1
end
"#,
        subcommands(" ")
    );
    (script(Shell::Fish, Cli::command()) + &by_first_word).into_bytes()
}

pub(crate) fn zsh() -> Vec<u8> {
    // Told of the plan's files, the script takes the second word for the subcommand. So they are left out, and
    // offered in the first word, and after it unless it is a subcommand.
    let without_files =
        Command::augment_subcommands(PlanOptions::command()).version(env!("CARGO_PKG_VERSION"));
    let subcommand_words = r#""*::: :->offload-driver""#;
    let choose_rest = format!(
        "local ret=1 rest='*:file:_files'\n    [[ $words[2] = ({}) ]] && rest={subcommand_words}",
        subcommands("|")
    );
    script(Shell::Zsh, without_files)
        .replace(":_offload-driver_commands\"", ":{_offload-driver_commands; _files}\"")
        .replace(subcommand_words, "$rest")
        .replace("local ret=1", &choose_rest)
        // With two colons, no flag completes after a subcommand's first argument.
        .replace("\n'*::", "\n'*:")
        .into_bytes()
}

fn subcommands(separator: &str) -> String {
    let command = Cli::command();
    command.get_subcommands().map(clap::Command::get_name).chain(["help"]).collect::<Vec<_>>().join(separator)
}

fn script(shell: Shell, command: clap::Command) -> String {
    // These are the lexer's flags, which clap is told of only here.
    let archs = Arch::all().map(|arch| &*arch.to_string().leak()).chain(["native", "all", "all-major"]);
    let flag = |name: &'static str| clap::Arg::new(name).long(name);
    let folders = ["cuda-path", "rocm-path"].map(|name| flag(name).value_hint(ValueHint::DirPath));
    let mut command =
        command.arg(flag("offload-arch").value_parser(PossibleValuesParser::new(archs))).args(folders);

    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "offload-driver", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}
