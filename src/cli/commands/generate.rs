//! `generate`

use clap::builder::PossibleValuesParser;
use clap::{CommandFactory, Subcommand, ValueHint};
use clap_complete::Shell;
use clap_mangen::Man;

use crate::cli::option_groups::Format;
use crate::cli::options::{Cli, Command, GenerateOptions, Generated, PlanOptions};
use crate::cli::terminal::outcome::{Body, Outcome};
use crate::gpu::Arch;
use crate::output::json::{json_schema, text_as_json};

pub(crate) fn main(options: &GenerateOptions) -> Outcome {
    let bytes = match options.what {
        Generated::Cmake => cmake_module().into_bytes(),
        Generated::Schema => json_schema().into_bytes(),
        Generated::Man => man_page().unwrap_or_default(),
        Generated::Bash => bash(),
        Generated::Zsh => zsh(),
        Generated::Fish => fish(),
    };
    let body = match options.output.format {
        Format::Text => Body::Raw(bytes),
        Format::Json => Body::Json(text_as_json(String::from_utf8_lossy(&bytes).into_owned())),
    };
    Outcome::new(body, &[])
}

/// The module looks first in the folder of the program that wrote it.
fn cmake_module() -> String {
    let program = std::env::current_exe().ok();
    let folder = program.as_ref().and_then(|program| program.parent()?.to_str()).unwrap_or_default();
    let quoted = folder.replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$").replace(';', "\\;");
    include_str!("OffloadDriver.cmake").replace("@FOLDER@", &quoted)
}

/// One page, with a section for each subcommand.
fn man_page() -> std::io::Result<Vec<u8>> {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    let (mut page, main) = (Vec::new(), Man::new(command.clone()));
    main.render_title(&mut page)?;
    main.render_name_section(&mut page)?;
    main.render_synopsis_section(&mut page)?;
    main.render_description_section(&mut page)?;
    main.render_options_section(&mut page)?;
    let after_help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    // roff would print these two as typographic marks.
    let flags = after_help.replace('-', "\\-").replace('\'', "\\(aq");
    page.extend(format!(".SH \"COMPILER FLAGS, ENVIRONMENT AND EXAMPLES\"\n.nf\n{flags}\n.fi\n").bytes());
    for subcommand in command.get_subcommands() {
        let (mut section, man) = (Vec::new(), Man::new(subcommand.clone()));
        man.render_synopsis_section(&mut section)?;
        man.render_description_section(&mut section)?;
        man.render_options_section(&mut section)?;
        let section = String::from_utf8_lossy(&section).replace(".SH ", ".SS ");
        page.extend(
            format!(".SH \"OFFLOAD\\-DRIVER {}\"\n{section}", subcommand.get_name().to_uppercase()).bytes(),
        );
    }
    Ok(page)
}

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
