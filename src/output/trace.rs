//! A build in the Trace Event Format, which Perfetto reads. Its times are in microseconds.

use serde_json::json;

use crate::base::join;
use crate::report::BuildReport;

impl BuildReport {
    /// What `offload-driver report --format=trace` prints. Needs the feature `json`.
    pub fn to_trace(&self) -> String {
        let microseconds = |milliseconds: u64| milliseconds.saturating_mul(1000);
        let steps = self.steps().map(|(bar, step, path)| {
            let archs = join(&step.serves, ",");
            json!({
                "ph": "X", "pid": 1, "tid": bar.lane + 1, "ts": microseconds(bar.start), "dur": microseconds(step.time_ms),
                "name": join([&step.tool, &archs, path].into_iter().filter(|word| !word.is_empty()), " "),
                "cat": step.kind,
                "args": {
                    "source": path, "arch": archs, "tool": step.tool, "cpu_seconds": step.cpu_us as f64 / 1e6,
                    "peak_memory": step.peak_memory, "output_bytes": step.output_bytes,
                    "waited_seconds": step.waited_ms as f64 / 1e3, "outcome": step.outcome,
                },
            })
        });
        let counter = |name: &str, time: u64, bytes: u64| json!({"ph": "C", "pid": 1, "name": name, "ts": microseconds(time), "args": {"bytes": bytes}});
        let memory = self.timeline.memory.iter().map(|&(time, bytes)| counter("memory", time, bytes));
        let budget =
            self.timeline.budget.iter().filter_map(|&(time, bytes)| Some(counter("budget", time, bytes?)));
        let title = json!({"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "build"}});

        let mut text = format!("{{\"traceEvents\": [\n{title}");
        for event in steps.chain(memory).chain(budget) {
            text += &format!(",\n{event}");
        }
        text + "\n]}\n"
    }
}
