//! `generate`

use clap::CommandFactory;
use clap_mangen::Man;

use super::completions;
use crate::cli::option_groups::Format;
use crate::cli::options::{Cli, GenerateOptions, Generated};
use crate::cli::terminal::outcome::{Body, Outcome};
use crate::output::json::{json_schema, text_as_json};

pub(crate) fn main(options: &GenerateOptions) -> Outcome {
    let bytes = match options.what {
        Generated::Cmake => cmake_module().into_bytes(),
        Generated::Schema => json_schema().into_bytes(),
        Generated::Man => man_page().unwrap_or_default(),
        Generated::Bash => completions::bash(),
        Generated::Zsh => completions::zsh(),
        Generated::Fish => completions::fish(),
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
