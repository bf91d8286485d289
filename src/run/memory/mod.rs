//! One memory budget for the steps of all this user's processes. `governor.rs` holds a run against it, by the rules of
//! `schedule/budget.rs`.

pub(super) mod course;
pub(super) mod governor;
mod history;
mod ledger;
