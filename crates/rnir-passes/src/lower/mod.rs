//! The lowering passes, which take a shader step by step to classic NIR.

mod classic;
mod composites;
mod divergence;
mod explicit_io;
mod from_ssa;
mod indirect_derefs;
mod input_attachments;
mod io;
mod scalarize;
mod split_var_copies;
mod support;
mod tex;
mod var_copies;
mod vars_to_scratch;

pub use classic::check_classic;
pub use composites::lower_composites;
pub use divergence::analyze_divergence;
pub use explicit_io::lower_explicit_io;
pub use from_ssa::from_ssa;
pub use indirect_derefs::lower_indirect_derefs;
pub use input_attachments::{AttachmentLayer, lower_input_attachments};
pub use io::lower_io;
pub use scalarize::scalarize;
pub use split_var_copies::split_var_copies;
pub use tex::{ColorSpace, TexLowering, Yuv, YuvLayout, lower_tex};
pub use var_copies::lower_var_copies;
pub use vars_to_scratch::lower_vars_to_scratch;
