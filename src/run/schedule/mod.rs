//! Which job starts next, and how many may run at once.

pub(super) mod budget;
pub(super) mod hidden_jobserver;
pub(super) mod order;
pub(super) mod slots;
