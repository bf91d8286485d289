//! One command of a build, as clangd needs it.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::Path;
use std::rc::Rc;

use super::launchers::{Program, take_compiler};
use super::template::{Shape, is_source, source_name};
use super::toolchains::{Editor, Toolchains};
use crate::base::text::series;
use crate::base::{Code, Diagnostic, Diagnostics, Environment, System, program_name};
use crate::gpu::{Arch, Vendor};
use crate::plan::EditorPass;
use crate::request::args::{CommandLine, Flag, Grammar, extensions};
use crate::request::{Input, Language, Request};
use crate::resolve::{Toolchain, vendors_of};

const SHELL_OPERATORS: [&str; 4] = ["&&", "||", ";", "|"];

/// An entry of a compilation database.
pub(crate) struct BuildCommand<'a, Words> {
    pub folder: &'a Path,
    pub file: &'a str,
    /// They are read only as far as they are needed.
    pub words: Words,
}

/// The words for one [`Shape`] of command. `None` if clangd can read the command as it is.
type Translation = Result<Option<Rc<[String]>>, Diagnostic>;

pub(crate) struct Translator<'a> {
    system: &'a System,
    arch: Option<Arch>,
    toolchains: Toolchains<'a>,
    /// By compiler and shape, followed by the folder where that matters.
    known: HashMap<String, Translation>,
    flags_left_out: BTreeSet<String>,
    has_used_arch: bool,
    diagnostics: Diagnostics,
}

impl<'a> Translator<'a> {
    pub fn new(system: &'a System, editor: &Editor) -> Self {
        Self {
            system,
            arch: editor.arch,
            toolchains: Toolchains::new(system, editor),
            known: HashMap::new(),
            flags_left_out: BTreeSet::new(),
            has_used_arch: false,
            diagnostics: Diagnostics::default(),
        }
    }

    /// `None` for a command that has nothing to do with GPUs.
    pub fn translate(
        &mut self,
        command: BuildCommand<'_, impl Iterator<Item = String>>,
    ) -> Result<Option<Vec<String>>, Diagnostic> {
        let BuildCommand { folder, file, mut words } = command;
        let compiler = match take_compiler(&mut words) {
            Program::GpuCompiler(compiler) => compiler,
            Program::UnknownLauncher(name) => {
                return Err(unsupported(&format!("`{name}` is not a known launcher")));
            }
            Program::Other => return without_gpu_compiler(Path::new(file)),
        };
        let words: Vec<String> = words.take_while(|word| !SHELL_OPERATORS.contains(&word.as_str())).collect();
        let shape = Shape::of(&words, Path::new(file));
        let Some(template) = self.remembered(&compiler, &shape, folder, Path::new(file))? else {
            return Ok(None);
        };
        let source = if file.starts_with(['-', '@']) { format!("./{file}") } else { file.to_owned() };
        Ok(Some(template.iter().map(|word| shape.fill(word)).chain(["-c".to_owned(), source]).collect()))
    }

    /// What there is to say of the database as a whole.
    pub fn finish(mut self) -> Diagnostics {
        if !self.flags_left_out.is_empty() {
            let message = format!(
                "these flags mean nothing to clangd, and are left out: {}",
                series(&self.flags_left_out, "and")
            );
            self.diagnostics.push(Diagnostic::note(Code::FlagUnused, message));
        }
        if let Some(arch) = self.arch.filter(|_| !self.has_used_arch) {
            let message =
                format!("no source is built for {} GPUs, so --arch={arch} has no effect", arch.vendor());
            self.diagnostics.push(Diagnostic::warning(Code::FlagUnused, message));
        }
        self.diagnostics
    }

    fn remembered(&mut self, compiler: &str, shape: &Shape<'_>, folder: &Path, file: &Path) -> Translation {
        let anywhere = [compiler, &source_name(file), &shape.text].join("\0");
        let in_folder = || format!("{anywhere}{}", folder.display());
        if let Some(known) = self.known.get(&anywhere).or_else(|| self.known.get(&in_folder())) {
            return known.clone();
        }
        let environment =
            Environment { working_folder: Some(folder.to_owned()), ..self.system.environment().clone() };
        let system = System::new(environment);
        let command_line = read(&system, Path::new(compiler), shape, file);
        let key = if depends_on_folder(Path::new(compiler), &command_line) {
            in_folder()
        } else {
            anywhere.clone()
        };
        let translation = self.translate_shape(&system, Path::new(compiler), command_line);
        self.known.insert(key, translation.clone());
        translation
    }

    fn translate_shape(
        &mut self,
        system: &System,
        compiler: &Path,
        command_line: CommandLine,
    ) -> Translation {
        let is_clang = command_line.grammar == Grammar::Clang;
        let Some(language) = language_of_source(&command_line) else { return Ok(None) };
        if language == Language::Linked || (is_clang && matches!(language, Language::HostOnly(_))) {
            return Ok(None);
        }
        if let Some(error) = command_line.errors().next() {
            return Err(error);
        }

        if runs_nvcc_through_hipcc(system, &command_line) {
            return Err(unsupported("hipcc for NVIDIA GPUs is not translated"));
        }

        let for_nvcc =
            if command_line.grammar == Grammar::Nvcc { Some(Request::new(&command_line)) } else { None };
        let for_clang = command_line.clone().for_clang(system);
        let request = Request::new(&for_clang);
        let vendor = vendor_of(&request);
        let folder = system.working_folder();
        let toolchain = self.toolchains.get(compiler, &folder, &request, vendor, &mut self.diagnostics)?;
        let arch =
            if matches!(language, Language::HostOnly(_)) { None } else { self.device_pass(&toolchain) };

        let program =
            if is_clang { compiler } else { toolchain.compiler_path().unwrap_or(Path::new("clang++")) };
        let mut words = vec![program.display().to_string()];
        let pass = EditorPass {
            request: &request,
            for_nvcc: for_nvcc.as_ref(),
            language: &language,
            toolchain: &toolchain,
            arch,
        };
        for arg in request.flags.iter().filter(|arg| pass.leaves_out(arg)) {
            self.flags_left_out
                .extend(arg.own_words()[0].to_string_lossy().split('=').next().map(str::to_owned));
        }
        words.extend(pass.flags().iter().map(|word| word.display().to_string()));
        Ok(Some(words.into()))
    }

    /// The architecture that the source is compiled for on the way to `--arch`.
    fn device_pass(&mut self, toolchain: &Toolchain) -> Option<Arch> {
        let asked = self.arch.filter(|arch| arch.vendor() == toolchain.vendor)?;
        self.has_used_arch = true;
        let built = toolchain.targets.iter().find(|target| target.arch == asked);
        let arch = built.map_or(asked, |target| target.source);
        if !arch.is_taken_by(toolchain.clang()?) {
            let message = format!(
                "clangd {} does not know {arch}, so the host pass is shown",
                toolchain.clang_version()?
            );
            let help = arch.clang_range().map(|releases| format!("clangd {releases} knows it"));
            self.diagnostics.push(Diagnostic::warning(Code::CompilerUnsupported, message).with_helps(help));
            return None;
        }
        Some(arch)
    }
}

fn without_gpu_compiler(file: &Path) -> Result<Option<Vec<String>>, Diagnostic> {
    let extension = extensions::of(file);
    if extensions::CUDA.contains(&extension) || extensions::HIP.contains(&extension) {
        return Err(unsupported("its compiler is not nvcc, hipcc or clang"));
    }
    Ok(None)
}

fn unsupported(cause: &str) -> Diagnostic {
    Diagnostic::error(Code::CompilerUnsupported, cause)
}

fn runs_nvcc_through_hipcc(system: &System, command_line: &CommandLine) -> bool {
    command_line.grammar == Grammar::Hipcc
        && (command_line.args.iter().any(|arg| arg.flag.is_nvcc_arch())
            || system.variable("HIP_PLATFORM").is_some_and(|platform| platform == "nvidia"))
}

fn read(system: &System, compiler: &Path, shape: &Shape<'_>, file: &Path) -> CommandLine {
    let mut words: Vec<OsString> = shape.words().map(OsString::from).collect();
    if !shape.words().any(|word| is_source(Path::new(word))) {
        // The source may stand in a response file.
        words.push(source_name(file).into());
    }
    // Kokkos' wrapper has nvcc take every C++ source for CUDA.
    if program_name(compiler) == "nvcc_wrapper" && extensions::of(file) != "c" {
        words.extend(["-x".into(), "cu".into()]);
    }
    CommandLine::read_for_compiler(Grammar::of_compiler(compiler), system, &words)
}

fn depends_on_folder(compiler: &Path, command_line: &CommandLine) -> bool {
    let names_toolkit =
        |flag| matches!(flag, Flag::CudaPath | Flag::RocmPath | Flag::HipPath | Flag::Sysroot);
    let toolkits =
        command_line.args.iter().filter(|arg| names_toolkit(arg.flag)).map(|arg| Path::new(&arg.value));
    let mut paths = toolkits.chain(command_line.response_files.iter().map(AsRef::as_ref));
    (compiler.is_relative() && compiler.components().count() > 1) || paths.any(Path::is_relative)
}

/// Some tools list a header with the command of a source that includes it. It has that source's language.
fn language_of_source(command_line: &CommandLine) -> Option<Language> {
    let (own, others): (Vec<Input<'_>>, Vec<Input<'_>>) =
        Request::new(command_line).inputs.into_iter().partition(|input| is_source(&input.path));
    let own = own.into_iter().next()?;
    let includer = others.into_iter().find(|input| input.language != Language::Linked);
    match includer {
        Some(includer) if extensions::HEADERS.contains(&extensions::of(&own.path)) => Some(includer.language),
        _ => Some(own.language),
    }
}

fn vendor_of(request: &Request<'_>) -> Vendor {
    if request.default_vendor() == Vendor::Amd {
        return Vendor::Amd;
    }
    let list = request.list(&request.flags, &mut Diagnostics::default());
    vendors_of(&list).first().copied().unwrap_or(Vendor::Nvidia)
}
