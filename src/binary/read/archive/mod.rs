//! Files that hold other files: zip, tar and the layers of an image.

pub(super) mod layers;
pub(super) mod tar;
pub(super) mod zip;
