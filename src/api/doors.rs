//! The doors that need no feature: `resolve`, `cover`, a plan, `archs` and `toolkits`.

use std::ffi::OsString;

use super::driver::Driver;
use super::results::{Answer, Catalogue, Inventory, Resolution};
use crate::base::{Diagnostics, Error, Origin, Reported, System};
use crate::gpu::Vendor;
use crate::pipeline::Pipeline;
use crate::plan::{Destination, Layout, Plan};
use crate::request::args::{Arg, CommandLine, Flag, Flags};
use crate::request::list::{self, ArchList, Dialect};
use crate::verdict::{Fleet, Sharing};

impl Driver {
    /// Validates a list in any dialect, and spells it in `to`.
    pub fn resolve(&self, list: &str, to: Dialect) -> Result<Resolution, Error> {
        let system = self.system();
        self.resolve_with(&system, &[], to, |_, diagnostics| {
            ArchList::parse(&system, &Origin::new(list), diagnostics)
        })
    }

    /// The same for the arguments of `offload-driver resolve`: items, and a compiler's flags. If they name no
    /// architecture, the list is that of the environment's variables, or else [`Self::default_list`].
    pub fn resolve_args(
        &self,
        args: impl IntoIterator<Item = impl Into<OsString>>,
        to: Dialect,
    ) -> Result<Resolution, Error> {
        let system = self.system();
        let words: Vec<OsString> = args.into_iter().map(Into::into).collect();
        self.resolve_command_line(&system, &list::command_line_of_list(&system, &words, &[]), to)
    }

    /// The smallest list whose machine code serves these GPUs and those of [`Self::gpu`], spelled in `to`. A GPU is an
    /// architecture, a product's name such as `RTX 4090`, or `native`.
    pub fn cover(
        &self,
        gpus: impl IntoIterator<Item = impl AsRef<str>>,
        to: Dialect,
    ) -> Result<Resolution, Error> {
        self.cover_with(gpus, Sharing::WherePossible, to)
    }

    /// Like [`Self::cover`], but gives each GPU its own target: more to build, and the fastest code.
    pub fn cover_exactly(
        &self,
        gpus: impl IntoIterator<Item = impl AsRef<str>>,
        to: Dialect,
    ) -> Result<Resolution, Error> {
        self.cover_with(gpus, Sharing::Never, to)
    }

    /// Plans the build that a clang-style command line asks for. The program's own name is not among `args`.
    pub fn plan(&self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Plan, Error> {
        let system = self.system();
        self.plan_command_line(&system, self.command_line(&system, args), Destination::Print)
    }

    /// Every CUDA, ROCm and clang that is found. It fails if a folder that was named here holds no toolkit, or if
    /// none of the releases that were named here is installed.
    pub fn toolkits(&self) -> Result<Inventory, Error> {
        self.answer(&self.system(), |pipeline, places, diagnostics| {
            let installations = pipeline.installations(places, &Vendor::ALL, diagnostics)?;
            diagnostics.stop_on_errors()?;
            Ok(Inventory { installations, diagnostics: Vec::new() })
        })
    }

    /// The architectures of these names and products, or without a name the whole catalogue. It keeps those that
    /// every release which was named here builds, and that have the required capabilities.
    pub fn archs(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Catalogue, Error> {
        let names: Vec<_> = names.into_iter().collect();
        self.answer(&self.system(), |pipeline, _, diagnostics| {
            let archs = pipeline.archs(&names.iter().map(AsRef::as_ref).collect::<Vec<_>>(), diagnostics)?;
            Ok(Catalogue { archs, diagnostics: Vec::new() })
        })
    }
}

/// The command finds its own options while it reads a compiler's flags, so it comes in here with those read.
impl Driver {
    pub(crate) fn resolve_command_line(
        &self,
        system: &System,
        command_line: &CommandLine,
        to: Dialect,
    ) -> Result<Resolution, Error> {
        self.resolve_with(system, &command_line.args, to, |_, diagnostics| {
            diagnostics.extend(command_line.errors());
            list::from_words_or_variables(system, &command_line.args, self.default_list.as_ref(), diagnostics)
        })
    }

    pub(crate) fn plan_command_line(
        &self,
        system: &System,
        command_line: CommandLine,
        destination: Destination,
    ) -> Result<Plan, Error> {
        self.answer(system, |pipeline, _, diagnostics| {
            let fleet = pipeline.fleet(&self.gpus, diagnostics);
            let plan =
                pipeline.plan(command_line, Layout { destination, ..self.layout.clone() }, diagnostics)?;
            Ok(Plan { verdicts: fleet.judge_list(&plan.resolved, diagnostics), ..plan })
        })
    }
}

impl Driver {
    /// Each call looks at the machine afresh, since a driver may be kept for long.
    pub(super) fn system(&self) -> System {
        System::new(self.environment.clone())
    }

    pub(super) fn command_line(
        &self,
        system: &System,
        args: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> CommandLine {
        let argv: Vec<OsString> =
            self.places.iter().cloned().chain(args.into_iter().map(Into::into)).collect();
        CommandLine::read(system, &argv, &[])
    }

    /// What every door does around its own `work`, which also gets the flags that say where toolkits are.
    pub(super) fn answer<T: Answer>(
        &self,
        system: &System,
        work: impl FnOnce(&Pipeline<'_>, &Flags<'_>, &mut Diagnostics) -> Result<T, Reported>,
    ) -> Result<T, Error> {
        let mut diagnostics = Diagnostics::under(&self.options.policy);
        let places = CommandLine::read(system, &self.places, &[]);
        diagnostics.extend(places.errors());
        let pipeline = Pipeline { system, options: self.options.clone() };
        let result = work(&pipeline, &places.args.iter().collect(), &mut diagnostics);
        let (mut result, diagnostics) = diagnostics.finish(result)?;
        *result.diagnostics_mut() = diagnostics;
        Ok(result)
    }

    /// Flags among `args` may name toolkits.
    pub(super) fn resolve_with(
        &self,
        system: &System,
        args: &[Arg],
        to: Dialect,
        read_list: impl FnOnce(&Fleet, &mut Diagnostics) -> ArchList,
    ) -> Result<Resolution, Error> {
        self.answer(system, |pipeline, places, diagnostics| {
            let fleet = pipeline.fleet(&self.gpus, diagnostics);
            let mut list = read_list(&fleet, diagnostics);
            if let Some(dialect) = self.from {
                list.read_as(dialect, diagnostics);
            }
            let flags = places.iter().chain(args.iter().filter(|arg| arg.flag != Flag::Input)).collect();
            let (resolved, words) = pipeline.resolve_list(&flags, list, to, diagnostics)?;
            let verdicts = fleet.judge_list(&resolved, diagnostics);
            Ok(Resolution { resolved, dialect: to, words, verdicts, diagnostics: Vec::new() })
        })
    }

    fn cover_with(
        &self,
        gpus: impl IntoIterator<Item = impl AsRef<str>>,
        sharing: Sharing,
        to: Dialect,
    ) -> Result<Resolution, Error> {
        let mut driver = self.clone();
        driver.gpus.lists.splice(..0, gpus.into_iter().map(|name| Origin::new(name.as_ref())));
        driver.resolve_with(&self.system(), &[], to, |fleet, _| fleet.as_list(sharing))
    }
}
