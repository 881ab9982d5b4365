//! Signals that would otherwise leave temporary files behind.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// Makes a write past `ulimit -f` fail like one to a full disk, instead of ending the process.
pub fn survive_file_size_limit() {
    #[cfg(unix)]
    let _ = flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
}

/// What the signal handlers share with the program.
#[derive(Default)]
struct Handlers {
    /// Whether a signal ends the process at once, as if there were no handler.
    is_idle: Arc<AtomicBool>,
    /// The signal that is held back, or 0.
    received: Arc<AtomicUsize>,
}

static HANDLERS: LazyLock<Handlers> = LazyLock::new(|| {
    let (handlers, is_impatient) = (Handlers::default(), Arc::<AtomicBool>::default());
    let install = |signal: c_int| {
        flag::register_conditional_default(signal, handlers.is_idle.clone())?;
        // A terminal that closes may hang up twice, so only these two mean more the second time.
        if matches!(signal, SIGINT | SIGTERM) {
            flag::register_conditional_default(signal, is_impatient.clone())?;
            flag::register(signal, is_impatient.clone())?;
        }
        flag::register_usize(signal, handlers.received.clone(), signal as usize)
    };
    for signal in ending_signals() {
        install(signal).expect("the signal can be caught");
    }
    handlers
});

/// The signals that ask the process to end, but for those that its parent, such as `nohup`, has it ignore.
#[cfg(unix)]
#[allow(unsafe_code)]
fn ending_signals() -> impl Iterator<Item = c_int> {
    [SIGINT, SIGTERM, libc::SIGHUP, libc::SIGQUIT].into_iter().filter(|&signal| {
        // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only fills it in.
        let action = unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            action
        };
        action.sa_sigaction != libc::SIG_IGN
    })
}

/// Ctrl+C and Ctrl+Break, which is what build tools send.
#[cfg(windows)]
fn ending_signals() -> impl Iterator<Item = c_int> {
    [SIGINT, SIGTERM, signal_hook::consts::SIGBREAK].into_iter()
}

/// Holds back a signal that would end the process, and delivers it when dropped. A second
/// interrupt ends the process at once.
///
/// Make it before whatever must be cleaned up, so that it is dropped after that.
pub struct Interrupts(&'static Handlers);

impl Interrupts {
    pub fn defer() -> Self {
        HANDLERS.is_idle.store(false, Ordering::SeqCst);
        Self(&HANDLERS)
    }

    pub fn pending(&self) -> bool {
        self.0.received.load(Ordering::Relaxed) != 0
    }
}

impl Drop for Interrupts {
    fn drop(&mut self) {
        self.0.is_idle.store(true, Ordering::SeqCst);
        if let signal @ 1.. = self.0.received.load(Ordering::SeqCst) {
            let _ = signal_hook::low_level::emulate_default_handler(signal as c_int);
        }
    }
}
