//! Diagnostics for a terminal, each pointing at the argument that it came from.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

use crate::base::{Diagnostic, Origin, Severity, printable};

pub(crate) fn render(diagnostic: &Diagnostic) -> String {
    let level = match diagnostic.severity() {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    // Where the message quotes the whole argument, pointing at it adds nothing.
    let adds_something =
        |origin: &&Origin| origin.file.is_some() || !diagnostic.message().contains(&*origin.text);
    let origins: Vec<&Origin> = diagnostic.origins().iter().filter(adds_something).collect();
    let snippets = origins.chunk_by(|a, b| a.text == b.text && a.file == b.file).map(snippet);
    let helps = diagnostic.help().unwrap_or_default().lines().map(|line| Level::HELP.message(line));
    let title = level.primary_title(diagnostic.message()).id(diagnostic.code().name());
    let rendered = Renderer::styled().render(&[Group::with_title(title).elements(snippets).elements(helps)]);
    // Build logs are read in a hurry, so the gutter's empty lines go.
    rendered.lines().filter(|line| !is_only_gutter(line)).map(|line| format!("{line}\n")).collect()
}

/// One argument, with a mark for each of these parts of it.
fn snippet<'a>(parts: &[&Origin]) -> Snippet<'a, Annotation<'a>> {
    let Origin { text, file, .. } = parts[0];
    let label = file.as_ref().map(|file| format!("in {}", printable(file)));
    // Escapes make the shown text longer than the argument.
    let shown_offset = |offset: usize| printable(&text[..offset]).len();
    let mark = |part: &&Origin| {
        AnnotationKind::Primary
            .span(shown_offset(part.span.start)..shown_offset(part.span.end))
            .label(label.clone())
    };
    Snippet::source(printable(text)).line_numbering(false).annotations(parts.iter().map(mark))
}

fn is_only_gutter(line: &str) -> bool {
    matches!(anstream::adapter::strip_str(line).to_string().trim(), "|" | ":::")
}
