//! The verdict on a file, and on many files that count alike.

use super::judgement::{Judgement, Verdict};
use super::platform::Platform;
use super::rule::judge_containers;
use crate::base::{Release, printable};
use crate::binary::{Container, GpuFile, ImageKind};
use crate::gpu::Arch;

impl GpuFile {
    /// How this file serves `gpu`. `driver` is the CUDA release that the NVIDIA driver implements; without
    /// one, the driver is taken to be new enough.
    pub fn judge(&self, gpu: Arch, driver: Option<Release>) -> Judgement {
        self.judge_on(Platform::new(gpu, driver))
    }

    pub(crate) fn judge_on(&self, platform: Platform) -> Judgement {
        let mut judgement = self.judge_part(self.containers(), platform);
        if !self.is_whole() {
            judgement.verdict = judgement.verdict.max(Verdict::Partial);
            judgement.reason = "it could not be read whole".to_owned();
            judgement.help = None;
        }
        judgement
    }

    /// The verdict on some of its containers.
    pub(super) fn judge_part<'a>(
        &self,
        part: impl IntoIterator<Item = (&'a Container, u64)>,
        platform: Platform,
    ) -> Judgement {
        let gpu = platform.gpu;
        let mut judgement = judge_containers(part, self.cpu, platform);
        if judgement.tally.total() == 0 && self.has_code_of(gpu.vendor()) {
            judgement.reason = "it has only relocatable code, which no driver loads".to_owned();
            judgement.help = Some("inspect the program or library that it is linked into".to_owned());
        } else if judgement.tally.missing > 0 && self.was_left_out_by_link(gpu) {
            judgement.help = Some(format!(
                "it was compiled for {gpu}, so the device link may be the cause: give the link that architecture too"
            ));
        }
        judgement
    }

    /// A linked file keeps the relocatable code that went into it.
    fn was_left_out_by_link(&self, gpu: Arch) -> bool {
        let has_image = |relocatable: bool| {
            let mut images = self.images().filter(|image| image.is_relocatable() == relocatable);
            images.any(|image| {
                image.kind() != ImageKind::Ptx && image.arch().is_some_and(|arch| arch.runs_on(gpu))
            })
        };
        has_image(true) && !has_image(false)
    }
}

/// How all files together serve a GPU. Files with no loadable code of its vendor do not count.
pub(super) fn judge_files(files: &[GpuFile], platform: Platform) -> Judgement {
    let counted: Vec<JudgedFile<'_>> = files
        .iter()
        .map(|file| JudgedFile { file, judgement: file.judge_on(platform) })
        .filter(|judged| judged.judgement.tally.total() > 0 || !judged.file.is_whole())
        .collect();
    let Some(worst) =
        counted.iter().reduce(|worst, next| if next.is_worse_than(worst) { next } else { worst })
    else {
        return match files.iter().find(|file| file.has_code_of(platform.gpu.vendor())) {
            Some(relocatable) => relocatable.judge_on(platform),
            None => judge_containers([], None, platform),
        };
    };
    let mut judgement = worst.judgement.clone();
    if counted.len() > 1 {
        judgement.reason = reason_for_many(worst, &counted);
    }
    let is_any_served = counted.iter().any(|judged| judged.judgement.verdict != Verdict::No);
    if judgement.verdict == Verdict::No && is_any_served {
        judgement.verdict = Verdict::Partial;
    }
    judgement
}

struct JudgedFile<'a> {
    file: &'a GpuFile,
    judgement: Judgement,
}

impl JudgedFile<'_> {
    /// Of two with one verdict, the file that was read whole has the more telling reason.
    fn is_worse_than(&self, other: &Self) -> bool {
        if self.judgement.verdict == other.judgement.verdict {
            return self.file.is_whole() && !other.file.is_whole();
        }
        self.judgement.verdict > other.judgement.verdict
    }
}

fn reason_for_many(worst: &JudgedFile<'_>, all: &[JudgedFile<'_>]) -> String {
    let Judgement { verdict, reason, .. } = &worst.judgement;
    let alike = all.iter().filter(|judged| judged.judgement.verdict == *verdict).count();
    if *verdict == Verdict::Native {
        return format!("all {alike} files have machine code for it");
    }
    let example = printable(worst.file.path());
    format!("the verdict is {verdict} for {alike} of {} files, such as {example}: {reason}", all.len())
}
