//! Lets cicc run beside cudafe++.
//!
//! cudafe++ makes up a module id, and cicc needs it: kernels in an unnamed namespace get it in their names. With two
//! ids the build succeeds, and the host never finds those kernels. That is why nvcc runs the two in turn.
//!
//! Here cicc makes its own id, which is nearly always the same. A second job then compares the ids, and runs nvcc's
//! cicc command after all if they differ. Whatever reads cicc's files waits for that job.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::step::{MAKES_MODULE_ID, MODULE_ID};
use crate::base::glued;
use crate::plan::files::own_step::OwnStep;
use crate::plan::job::{HeadStart, Job};

/// Turns `cicc`, which reads the file `real_id`, into a job that does not. Gives the job that checks it.
pub(super) fn give_head_start(cicc: &mut Job, real_id: &Path, folder: &Path, helper: &Path) -> Job {
    let named_after = folder.join(cicc.outputs[0].file_name().unwrap_or_default());
    let guessed_id = PathBuf::from(glued(&named_after, ".module_id"));
    let stamp = PathBuf::from(glued(&named_after, ".checked"));

    let step = OwnStep::CheckModuleId {
        guessed: guessed_id.clone(),
        real: real_id.to_owned(),
        stamp: stamp.clone(),
        cicc: cicc.argv.to_vec(),
    };
    let mut check = Job::new(cicc.kind, cicc.arch, helper);
    check.args(step.arguments());
    check.env.clone_from(&cicc.env);
    check.leaves_temporary_files = true;
    check.inputs = [&cicc.inputs[..], std::slice::from_ref(&guessed_id)].concat();
    check.outputs.push(stamp);

    if let Some(flag) = cicc.argv.iter().rposition(|word| word == MODULE_ID) {
        cicc.argv
            .splice(flag..flag + 2, [MAKES_MODULE_ID.into(), MODULE_ID.into(), OsString::from(&guessed_id)]);
    }
    cicc.inputs.retain(|input| input != real_id);
    cicc.outputs.push(guessed_id.clone());
    cicc.head_start = Some(HeadStart { guessed: guessed_id, real: real_id.to_owned() });
    check
}
