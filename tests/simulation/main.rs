//! The rules of the memory budget, on 64 cores and thousands of steps. The times are those of the model.

#[path = "../common/mod.rs"]
mod common;
mod model;

use model::{GIGABYTE, Project};

/// `slack` is how many times the best possible time the build may take.
fn check(seed: u64, gigabytes: u64, slack: f64) {
    let (project, budget) = (Project::seeded(seed, 400), gigabytes * GIGABYTE);
    assert_eq!(project.steps(), 2000);
    let safe = project.build_with_fixed_jobs(project.safe_jobs(budget));
    assert!(safe.peak <= budget);
    for has_history in [false, true] {
        let outcome = project.build_within(budget, has_history);
        let ratio = outcome.time as f64 / project.best_time(budget) as f64;
        assert!(ratio < slack, "{ratio} times the best time");
        assert!(outcome.time >= project.best_time_with_foresight(budget), "the model has lost work");
        assert!(outcome.peak <= budget, "{} of {budget}", outcome.peak);
        assert!(outcome.time < safe.time);
        assert!(!has_history || outcome.restarts == 0, "a known need must waste nothing");
    }
}

#[test]
fn with_memory_for_most_steps_the_cores_stay_busy() {
    check(1, 128, 1.3);
}

#[test]
fn with_half_a_gigabyte_for_each_core_the_memory_stays_full() {
    check(2, 32, 1.25);
}

#[test]
fn with_room_for_two_large_steps_the_build_still_ends() {
    check(3, 16, 1.25);
}
