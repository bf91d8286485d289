//! `generate`

use clap::builder::PossibleValuesParser;
use clap::{CommandFactory, Subcommand, ValueHint};
use clap_complete::Shell;
use clap_mangen::Man;

use crate::base::join;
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

/// clap_complete spells a hyphen in the program's name in two ways, and then no subcommand completes. So the functions
/// are made for a name without one.
fn bash() -> Vec<u8> {
    let registration = "complete -F _offload_driver -o bashdefault -o default offload-driver\n";
    [completions(Shell::Bash, Cli::command(), "offload_driver"), registration.into()].concat()
}

fn fish() -> Vec<u8> {
    let names = format!("set -g __fish_offload_driver_subcommands {}\n", subcommands());
    let script = completions(Shell::Fish, Cli::command(), "offload-driver");
    [&script, names.as_bytes(), include_bytes!("completions.fish")].concat()
}

/// Told of the plan's files, the script would take the second word for the subcommand. `completions.zsh` offers them.
fn zsh() -> Vec<u8> {
    let command = Command::augment_subcommands(PlanOptions::command()).version(env!("CARGO_PKG_VERSION"));
    let functions = completions(Shell::Zsh, command, "offload_driver");
    let head =
        format!("#compdef offload-driver\ntypeset -ga _offload_driver_subcommands=({})\n", subcommands());
    [head.as_bytes(), &functions, include_bytes!("completions.zsh")].concat()
}

fn subcommands() -> String {
    join(Cli::command().get_subcommands().map(clap::Command::get_name).chain(["help"]), " ")
}

fn completions(shell: Shell, command: clap::Command, program: &str) -> Vec<u8> {
    // These are the lexer's flags, which clap is told of only here.
    let archs = Arch::all().map(|arch| &*arch.to_string().leak()).chain(["native", "all", "all-major"]);
    let flag = |name: &'static str| clap::Arg::new(name).long(name);
    let folders = ["cuda-path", "rocm-path"].map(|name| flag(name).value_hint(ValueHint::DirPath));
    let mut command =
        command.arg(flag("offload-arch").value_parser(PossibleValuesParser::new(archs))).args(folders);

    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, program, &mut script);
    script
}
