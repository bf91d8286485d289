//! Writes what the jobs of a run cost into the record, as each of them ends.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::time::Duration;

use super::memory::course::Course;
use super::process::consumption::Consumption;
use super::process::family::STEP_VARIABLE;
use crate::base::{Diagnostic, System};
use crate::binary::read_object;
use crate::gpu::Arch;
use crate::plan::{Fingerprint, Job, JobKind, Plan, RecordPlace, guessers_of};
use crate::record::{Division, Ending, EntryFile, Heading, ImageSize, Line, Outcome, Step, unwritable};

/// Jobs are known by their index in the plan. A record that cannot be written does not end the run.
pub(super) struct Recording<'a> {
    system: &'a System,
    place: &'a RecordPlace,
    jobs: &'a [Job],
    division: Division<'a>,
    guessers: BTreeMap<usize, usize>,
    /// For each group of jobs, its entry once it has begun.
    files: Vec<Option<EntryFile>>,
    /// For each group, how many jobs have not succeeded yet.
    open_jobs: Vec<usize>,
    cpu_of_steps: Duration,
    fault: Option<io::Error>,
}

impl<'a> Recording<'a> {
    pub fn of(plan: &'a Plan, system: &'a System) -> Option<Self> {
        let place = plan.record.as_ref()?;
        // The run that has started us counts our time.
        if system.variable(STEP_VARIABLE).is_some() {
            return None;
        }
        let division = Division::of(plan.jobs());
        Some(Self {
            system,
            place,
            jobs: plan.jobs(),
            files: division.groups.iter().map(|_| None).collect(),
            open_jobs: division.groups.values().map(Vec::len).collect(),
            division,
            guessers: guessers_of(plan.jobs()),
            cpu_of_steps: Duration::ZERO,
            fault: None,
        })
    }

    pub fn note_start(&mut self, index: usize) {
        let group = self.division.group_of[index];
        if self.files[group].is_some() {
            return;
        }
        let source = self.division.groups.get_index(group).and_then(|(source, _)| *source);
        let (object, handling) =
            (self.division.products_of(group).first().copied(), self.division.handling_of(group));
        let heading = Heading::new(self.system, source, object, handling, self.place.dialect);
        match EntryFile::begin(self.system, &self.place.folder, heading) {
            Ok(file) => self.files[group] = Some(file),
            Err(error) => self.fault = Some(error),
        }
    }

    /// A process has ended, in whatever way.
    pub fn note_try(&mut self, index: usize, course: Course, used: Consumption, outcome: Outcome) {
        let job = &self.jobs[*self.guessers.get(&index).unwrap_or(&index)];
        let sizes =
            job.outputs().iter().filter_map(|path| fs::metadata(self.system.environment().reach(path)).ok());
        let step = Step {
            kind: job.kind().to_string(),
            tool: job.tool().to_owned(),
            arch: job.arch().map(|arch| arch.to_string()),
            serves: self.division.served_by(index).iter().map(ToString::to_string).collect(),
            start_ms: course.started,
            time_ms: course.time,
            cpu_us: used.cpu.as_micros() as u64,
            peak_memory: used.peak.max(course.peak),
            memory: course.memory,
            budget: course.budget,
            waited_ms: course.waited,
            output_bytes: if outcome == Outcome::Done { sizes.map(|file| file.len()).sum() } else { 0 },
            outcome,
            is_behind_cache: job.is_behind_cache,
        };
        self.cpu_of_steps += used.cpu;
        self.add(self.division.group_of[index], &Line::Step(step));
    }

    /// A job is done for good, with or without a process.
    pub fn note_success(&mut self, index: usize) {
        let group = self.division.group_of[index];
        self.open_jobs[group] = self.open_jobs[group].saturating_sub(1);
        if self.open_jobs[group] == 0 {
            self.add(group, &Line::End(self.ending_of(group)));
        }
    }

    /// Gives the warning for what could not be written.
    pub fn finish(mut self, is_all_that_this_process_does: bool) -> Option<Diagnostic> {
        if is_all_that_this_process_does && let Some(group) = self.files.iter().position(Option::is_some) {
            let own = Consumption::cpu_of_this_process_and_children().saturating_sub(self.cpu_of_steps);
            self.add(group, &Line::OwnCpuUs(own.as_micros() as u64));
        }
        self.fault.map(|error| unwritable(&self.place.folder, &error))
    }

    fn add(&mut self, group: usize, line: &Line) {
        if let Some(Err(error)) = self.files[group].as_ref().map(|file| file.add(line)) {
            self.fault = Some(error);
        }
    }

    fn ending_of(&self, group: usize) -> Ending {
        let mut ending = Ending::default();
        // What a link holds is counted in the objects.
        let Some((Some(_), indexes)) = self.division.groups.get_index(group) else { return ending };
        let reach = |path| self.system.environment().reach(path);
        for path in self.division.products_of(group).into_iter().filter(|path| self.system.is_file(path)) {
            for image in read_object(&reach(path)).iter().flat_map(|file| file.images()) {
                ending.images.push(ImageSize {
                    arch: image.name(),
                    kind: image.kind().to_string(),
                    bytes: image.bytes(),
                });
            }
        }
        for job in indexes.iter().map(|&index| &self.jobs[index]) {
            if let Some((arch, path)) = ptx_of(job)
                && self.system.is_file(path)
                && let Ok(hash) = hash_of_ptx(&reach(path))
            {
                ending.ptx.insert(arch.to_string(), format!("{:016x}", hash.0));
            }
        }
        ending
    }
}

/// The file of PTX that a job writes, with its architecture. clang's own steps name it as assembly.
fn ptx_of(job: &Job) -> Option<(Arch, &Path)> {
    let (JobKind::DeviceCompile, Some(arch @ Arch::Nvidia(_))) = (job.kind(), job.arch()) else {
        return None;
    };
    let is_ptx = |path: &&Path| path.extension().is_some_and(|ending| ending == "ptx" || ending == "s");
    Some((arch, job.outputs().iter().map(AsRef::as_ref).find(is_ptx)?))
}

fn hash_of_ptx(path: &Path) -> io::Result<Fingerprint> {
    let mut hash = Fingerprint::EMPTY;
    for line in BufReader::new(File::open(path)?).split(b'\n') {
        let line = line?;
        if !line.starts_with(b".target") {
            hash = hash.with_bytes(&line);
        }
    }
    Ok(hash)
}
