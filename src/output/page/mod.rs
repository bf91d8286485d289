//! A build as one page that needs no network. The page gets its data as JSON, and its script sets all of it as text.

use indexmap::IndexSet;
use serde::Serialize;

use super::json::BuildRecord;
use crate::record::Outcome;
use crate::report::{Bar, BuildReport, wording};

/// The memory over time is thinned to about so many points.
const MOST_POINTS: usize = 20_000;

#[derive(Serialize)]
struct Data<'a> {
    #[serde(flatten)]
    build: BuildRecord,
    headline: Vec<String>,
    warnings: Vec<String>,
    /// Each is an architecture, its GPUs, and what they would run without it.
    fallbacks: Vec<[String; 3]>,
    findings: Vec<String>,
    list: Option<&'a str>,
    prefix: String,
    /// The steps name these by their index.
    words: Vec<&'a str>,
    steps: Vec<StepRow>,
    memory: Vec<(u64, u64)>,
    budget: &'a [(u64, Option<u64>)],
}

/// It is written as an array, in the order in which `page.js` reads it: start, time, lane, source, tool, architectures,
/// CPU time, peak memory, output, time waited, and outcome.
#[derive(Serialize)]
struct StepRow(u64, u64, usize, usize, usize, Vec<usize>, u64, u64, u64, u64, Outcome);

impl BuildReport {
    /// What `offload-driver report --format=html` prints. Needs the feature `json`.
    pub fn to_html(&self) -> String {
        // Without `<`, no path can end the element that holds the data.
        let data = serde_json::to_string(&self.data()).unwrap_or_default().replace('<', "\\u003c");
        let (style, body, script) =
            (include_str!("page.css"), include_str!("page.html"), include_str!("page.js"));
        format!(
            "{body}<style>\n{style}</style>\n<script id=\"data\" type=\"application/json\">{data}</script>\n<script>\n{script}</script>\n"
        )
    }

    fn data(&self) -> Data<'_> {
        let mut words = IndexSet::new();
        let mut steps = Vec::new();
        for (&Bar { start, lane, .. }, step, path) in self.steps() {
            let mut index_of = |word| words.insert_full(word).0;
            let (source, tool) = (index_of(path), index_of(&step.tool));
            let archs = step.serves.iter().map(|arch| index_of(arch)).collect();
            let (cpu, peak, output) = (step.cpu_us, step.peak_memory, step.output_bytes);
            steps.push(StepRow(
                start,
                step.time_ms,
                lane,
                source,
                tool,
                archs,
                cpu,
                peak,
                output,
                step.waited_ms,
                step.outcome,
            ));
        }
        let mut fallbacks = Vec::new();
        for cost in self.architectures() {
            let row = |fallback| [cost.name(), wording::gpus(fallback), wording::instead(self, fallback)];
            fallbacks.extend(cost.fallbacks.iter().map(row));
        }
        let (saving, list) = wording::saving(self);
        Data {
            build: BuildRecord::new(self),
            headline: wording::headline(self),
            warnings: self.diagnostics().iter().map(|warning| warning.message().to_owned()).collect(),
            fallbacks,
            findings: self.architectures().iter().filter_map(wording::same_ptx).chain(saving).collect(),
            list,
            prefix: wording::shared_prefix(self),
            words: words.into_iter().collect(),
            steps,
            memory: thinned(&self.timeline.memory),
            budget: &self.timeline.budget,
        }
    }
}

/// Of each run of points it keeps the highest and the last, so that no peak is lost and none lasts too long.
fn thinned(points: &[(u64, u64)]) -> Vec<(u64, u64)> {
    let mut kept = Vec::new();
    for run in points.chunks((2 * points.len()).div_ceil(MOST_POINTS).max(1)) {
        kept.extend(run.iter().max_by_key(|(_, bytes)| bytes).into_iter().chain(run.last()));
    }
    kept.dedup();
    kept
}
