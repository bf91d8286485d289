//! How many jobs may run at once: `-j`, as many as make's jobserver grants, or as many as there are cores for.

use std::num::NonZeroUsize;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use jobserver::{Acquired, Client, FromEnvErrorKind, HelperThread};

use super::hidden_jobserver;
use crate::run::capacity::Capacity;
use crate::run::process::lineage::Process;

pub(crate) enum Slots {
    /// At most this many. Other commands of the same build may be using the same cores.
    Fixed(usize),
    /// One for each core.
    EachCore,
    /// The same, but each beyond the first only while a core is idle.
    IdleCores,
    Jobserver(Tokens),
}

/// One job runs on the token that make gave this process, and each further one on a token of its own.
pub(crate) struct Tokens {
    pool: Client,
    held: Vec<Acquired>,
    arrivals: Receiver<Acquired>,
    helper: HelperThread,
    is_waiting_for_one: bool,
    /// A token has lain in the pool, so the build had no command to start. Getting one proves less: make may have
    /// been about to take it.
    has_seen_unwanted_one: bool,
}

impl Slots {
    /// As many as `jobs`, or else one for each core.
    pub fn fixed(jobs: Option<NonZeroUsize>) -> Self {
        jobs.map_or(Self::EachCore, |jobs| Self::Fixed(jobs.get()))
    }

    /// Joins the jobserver of the make or Ninja that started this process, if there is one. It must be called before
    /// this process holds any file open or starts a thread. Each token that arrives unparks the calling thread.
    #[allow(unsafe_code)]
    pub fn from_parent() -> Self {
        // SAFETY: no file of ours is open yet, so the descriptors that MAKEFLAGS names are make's or are closed.
        match unsafe { Client::from_env_ext(true) }.client {
            Ok(client) => Self::shared_with(client),
            Err(error)
                if matches!(error.kind(), FromEnvErrorKind::NoEnvVar | FromEnvErrorKind::NoJobserver) =>
            {
                // `make -j1` has no jobserver.
                let flags = std::env::var("MAKEFLAGS").unwrap_or_default();
                if flags.split(' ').take_while(|word| *word != "--").any(|word| word == "-j1") {
                    Self::Fixed(1)
                } else {
                    Self::EachCore
                }
            }
            // make runs jobs in parallel but kept its jobserver from this recipe. Unless that can be reached all the
            // same, the cores count as taken.
            Err(_) => hidden_jobserver::connect().map_or(Self::Fixed(1), Self::shared_with),
        }
    }

    /// For one command among many of a build. If each filled every core, the build would run a multiple of its own
    /// limit, in time and in memory.
    pub fn sparing_busy_cores(self) -> Self {
        match self {
            Self::EachCore => Self::IdleCores,
            other => other,
        }
    }

    fn shared_with(client: Client) -> Self {
        Tokens::new(client).map_or(Self::Fixed(1), Self::Jobserver)
    }

    /// Whether one more job may start beside `running` others. If not, a token is asked for.
    pub(crate) fn admit(&mut self, running: usize, cores: &Cores<'_>) -> bool {
        match self {
            Self::Fixed(most) => running < *most,
            Self::EachCore => running < cores.allowed,
            Self::IdleCores => running == 0 || (running < cores.allowed && cores.may_have_idle_one()),
            Self::Jobserver(tokens) if running <= tokens.held.len() => true,
            Self::Jobserver(tokens) => {
                tokens.request_one();
                false
            }
        }
    }

    /// Whether work that may be wasted would take nothing from other work.
    pub(crate) fn have_time_to_spare(&mut self, cores: &Cores<'_>) -> bool {
        match self {
            Self::Fixed(_) | Self::EachCore | Self::IdleCores => cores.may_have_idle_one(),
            Self::Jobserver(tokens) => {
                tokens.has_seen_unwanted_one |= tokens.pool.available().is_ok_and(|count| count > 0);
                tokens.has_seen_unwanted_one
            }
        }
    }

    /// Takes the token that was asked for, if it has come.
    pub(crate) fn collect(&mut self) {
        if let Self::Jobserver(tokens) = self
            && let Ok(token) = tokens.arrivals.try_recv()
        {
            tokens.held.push(token);
            tokens.is_waiting_for_one = false;
        }
    }

    /// Gives back the tokens that this many jobs do not need.
    pub(crate) fn keep_for(&mut self, jobs: usize) {
        if let Self::Jobserver(tokens) = self {
            tokens.held.truncate(jobs.saturating_sub(1));
        }
    }
}

/// The cores that this process may use.
pub(crate) struct Cores<'a> {
    pub capacity: &'a Capacity,
    pub allowed: usize,
    /// The steps of all our runs that want one.
    pub busy_steps: usize,
}

impl Cores<'_> {
    /// Only Linux tells. Its count is of the whole machine, of which a container may have only a part.
    fn may_have_idle_one(&self) -> bool {
        let Some((running, of_machine)) = self.capacity.load() else { return true };
        // This process counts as running, and is about to sleep.
        let is_container_full = || {
            let neighbours = self
                .capacity
                .neighbours()
                .into_iter()
                .filter(|&other| other != Process::this() && other.is_busy());
            self.busy_steps >= self.allowed || neighbours.take(self.allowed).count() >= self.allowed
        };
        running <= of_machine && (self.allowed >= of_machine || !is_container_full())
    }
}

impl Tokens {
    fn new(pool: Client) -> std::io::Result<Self> {
        let (sender, arrivals) = mpsc::channel();
        let runner = thread::current();
        let helper = pool.clone().into_helper_thread(move |token| {
            if let Ok(token) = token {
                let _ = sender.send(token);
            }
            runner.unpark();
        })?;
        Ok(Self {
            pool,
            held: Vec::new(),
            arrivals,
            helper,
            is_waiting_for_one: false,
            has_seen_unwanted_one: false,
        })
    }

    fn request_one(&mut self) {
        if !self.is_waiting_for_one {
            self.helper.request_token();
            self.is_waiting_for_one = true;
        }
    }
}
