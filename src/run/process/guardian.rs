//! Ends the jobs if this process is killed, which it cannot do itself.

use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::base::join;

/// It keeps the last line that it has read, which lists whom to end. The pipe is closed when we are gone. It asks first,
/// so that compilers remove their own temporary files.
const SCRIPT: &str = r#"trap '' HUP INT TERM
while read -r line; do targets=$line; done
if [ -n "$targets" ]; then kill -s TERM -- $targets; kill -s CONT -- $targets; sleep 0.2; kill -s KILL -- $targets; fi
rm -rf -- "$@""#;

/// A shell in a process group of its own, so that what kills our group spares it.
pub(crate) struct Guardian {
    shell: Child,
    targets: String,
}

impl Guardian {
    /// It also removes the temporary `folders`. `None` where there is no shell.
    pub fn start(folders: &[&Path]) -> Option<Self> {
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", SCRIPT, "offload-driver-guardian"])
            .args(folders)
            .env_clear()
            .env("PATH", "/usr/bin:/bin");
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let shell = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()?;
        Some(Self { shell, targets: String::new() })
    }

    /// A negative id is that of a process group.
    pub fn watch(&mut self, targets: impl Iterator<Item = i32>) {
        let targets = join(targets, " ");
        if targets != self.targets
            && let Some(pipe) = &mut self.shell.stdin
        {
            let _ = pipe.write_all(format!("{targets}\n").as_bytes());
            self.targets = targets;
        }
    }
}

impl Drop for Guardian {
    fn drop(&mut self) {
        let _ = self.shell.kill();
        let _ = self.shell.wait();
    }
}
