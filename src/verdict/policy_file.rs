//! `--policy`: reads a TOML file of its own, or a table of a `pyproject.toml`.

use std::path::Path;

use globset::Glob;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::fleet::{Fleet, NamedGpu};
use super::policy::{Optional, Pattern, Policy};
use super::user_file::read_text;
use crate::base::{Code, Diagnostic, Diagnostics, Origin, System};
use crate::binary::{PathGlob, Symbol};

const LARGEST_FILE: u64 = 1 << 20;

/// A policy's file may have its keys at the top, and under `tool` as a `pyproject.toml` does.
#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Table {
    require: Texts,
    native: Texts,
    optional: Vec<OptionalTable>,
    tool: Option<Tools>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "kebab-case")]
struct Pyproject {
    project: Option<IgnoredAny>,
    build_system: Option<IgnoredAny>,
    tool: Option<Tools>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Tools {
    offload_driver: Option<OwnTool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OwnTool {
    inspect: Box<Table>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OptionalTable {
    files: Option<Texts>,
    kernels: Option<Texts>,
    gpus: Option<Texts>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "it must be a string or a list of strings")]
enum Texts {
    One(String),
    Several(Vec<String>),
}

impl Default for Texts {
    fn default() -> Self {
        Self::Several(Vec::new())
    }
}

impl Texts {
    fn all(&self) -> &[String] {
        match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::Several(texts) => texts,
        }
    }
}

impl Policy {
    /// Its GPUs get the driver of `fleet`. What is wrong in it is reported.
    pub fn read(system: &System, path: &Path, fleet: &Fleet, diagnostics: &mut Diagnostics) -> Self {
        let mut reader = Reader { system, path, fleet, diagnostics };
        let tables = read_text(system, path, LARGEST_FILE).and_then(|text| reader.tables(&text));
        let mut policy = Self::default();
        for table in reader.diagnostics.take(tables).unwrap_or_default() {
            let native = reader.gpus(&table.native);
            policy.native.extend(native.iter().map(|gpu| gpu.platform.gpu));
            policy.required.extend(reader.gpus(&table.require).into_iter().chain(native));
            for optional in &table.optional {
                let optional = reader.optional(optional);
                policy.optional.extend(reader.diagnostics.take(optional));
            }
        }
        policy
    }
}

struct Reader<'a> {
    system: &'a System,
    path: &'a Path,
    fleet: &'a Fleet,
    diagnostics: &'a mut Diagnostics,
}

impl Reader<'_> {
    fn tables(&self, text: &str) -> Result<Vec<Table>, Diagnostic> {
        let malformed = |error: toml::de::Error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            self.refusal(&format!("in line {}, {}", before.matches('\n').count() + 1, error.message()))
        };
        let whole: Pyproject = toml::from_str(text).map_err(malformed)?;
        let is_pyproject =
            self.path.ends_with("pyproject.toml") || whole.project.is_some() || whole.build_system.is_some();
        let under_tool = whole.tool.and_then(|tools| tools.offload_driver).map(|tool| *tool.inspect);
        let at_top: Option<Table> =
            if is_pyproject { None } else { Some(toml::from_str(text).map_err(malformed)?) };
        let at_top = at_top.filter(|table| {
            !(table.require.all().is_empty() && table.native.all().is_empty() && table.optional.is_empty())
        });
        // A policy that says nothing would let everything pass.
        if at_top.is_none() && under_tool.is_none() {
            return Err(self.refusal("it has no table [tool.offload-driver.inspect]"));
        }
        Ok(at_top.into_iter().chain(under_tool).collect())
    }

    fn gpus(&mut self, names: &Texts) -> Vec<NamedGpu> {
        let mut fleet = self.fleet.without_gpus();
        for name in names.all() {
            fleet.add_list(self.system, &self.origin(name), self.diagnostics);
        }
        fleet.gpus
    }

    fn optional(&mut self, table: &OptionalTable) -> Result<Optional, Diagnostic> {
        if table.files.is_none() && table.kernels.is_none() {
            return Err(self.refusal("an `optional` table has neither `files` nor `kernels`"));
        }
        for (key, list) in [("files", &table.files), ("kernels", &table.kernels), ("gpus", &table.gpus)] {
            if list.as_ref().is_some_and(|list| list.all().is_empty()) {
                return Err(self.refusal(&format!("an `optional` table has an empty list of `{key}`")));
            }
        }
        let gpus = table.gpus.iter().flat_map(|names| self.gpus(names)).map(|gpu| gpu.platform.gpu).collect();
        let (files, kernels) =
            (self.patterns(&table.files, of_files)?, self.patterns(&table.kernels, of_kernels)?);
        Ok(Optional { files, kernels, gpus })
    }

    fn patterns<T: ?Sized>(
        &self,
        globs: &Option<Texts>,
        compile: fn(&str) -> Result<Pattern<T>, globset::Error>,
    ) -> Result<Vec<(Origin, Pattern<T>)>, Diagnostic> {
        let pattern = |glob: &String| match compile(glob) {
            Ok(pattern) => Ok((self.origin(glob), pattern)),
            Err(error) => Err(self.refusal(&error.to_string())),
        };
        globs.iter().flat_map(Texts::all).map(pattern).collect()
    }

    fn origin(&self, text: &str) -> Origin {
        Origin { file: Some(self.path.display().to_string().into()), ..Origin::new(text) }
    }

    fn refusal(&self, cause: &str) -> Diagnostic {
        Code::PolicyInvalid.error(format!("cannot use {} as a policy: {cause}", self.path.display()))
    }
}

fn of_files(glob: &str) -> Result<Pattern<str>, globset::Error> {
    let glob = PathGlob::new(glob)?;
    Ok(Box::new(move |name| glob.fits_member(name)))
}

/// It may fit a kernel's namespace, its symbol, or its name with or without the return type and the parameters.
fn of_kernels(glob: &str) -> Result<Pattern<Symbol>, globset::Error> {
    let glob = Glob::new(glob)?.compile_matcher();
    Ok(Box::new(move |symbol| {
        if glob.is_match(symbol.as_str())
            || symbol.namespace().is_some_and(|name| glob.is_match(format!("{name}::")))
        {
            return true;
        }
        let whole = symbol.demangled();
        let name = whole.strip_prefix("void ").unwrap_or(&whole);
        [&whole, name, name.split('(').next().unwrap_or(name)].iter().any(|text| glob.is_match(text))
    }))
}
