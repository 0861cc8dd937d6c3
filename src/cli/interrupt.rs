//! Ctrl-C, SIGTERM and a hangup: the command ends as the signal asks, but leaves nothing half-written.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

static IS_REQUESTED: AtomicBool = AtomicBool::new(false);

/// The files and folders to delete. The command does not end while this is locked.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Whether the command was started with `signal` ignored, as by `nohup` or a script's `&`.
#[cfg(unix)]
#[allow(unsafe_code, reason = "only sigaction tells what a signal does")]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: with no new action, the call only fills `current`, for which zeros are valid.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}

/// Starts to listen for SIGHUP, SIGINT and SIGTERM, unless they are ignored.
#[cfg(unix)]
pub fn listen() -> io::Result<()> {
    use std::thread;

    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    /// After this long it ends in any case. A gallery is whole even then.
    const PATIENCE: std::time::Duration = std::time::Duration::from_secs(5);

    let heeded = [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal));
    let mut signals = signal_hook::iterator::Signals::new(heeded)?;
    thread::Builder::new().spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        // Dying of the signal, unlike exiting, also stops the script that ran the command.
        let end = move || _ = signal_hook::low_level::emulate_default_handler(signal);
        IS_REQUESTED.store(true, Ordering::Relaxed);
        thread::spawn(move || {
            thread::sleep(PATIENCE);
            end();
        });
        let unfinished = put_off();
        unfinished.iter().for_each(|path| delete(path));
        // Standard output passes on whole lines, so between two writes no row is cut.
        let _rows = io::stdout().lock();
        end();
    })?;
    Ok(())
}

#[cfg(not(unix))]
pub fn listen() -> io::Result<()> {
    Ok(())
}

/// Whether the command has been told to end.
pub fn is_requested() -> bool {
    IS_REQUESTED.load(Ordering::Relaxed)
}

/// Puts off the end for as long as the result is held.
pub fn put_off() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn delete(path: &Path) {
    _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

/// A file or folder of the command's own making, which an error or Ctrl-C deletes.
pub struct Unfinished(PathBuf);

impl Unfinished {
    /// `make` makes it, and gives its path.
    pub fn new<T>(make: impl FnOnce() -> io::Result<(T, PathBuf)>) -> io::Result<(T, Self)> {
        let mut unfinished = put_off();
        let (made, path) = make()?;
        unfinished.push(path.clone());
        Ok((made, Self(path)))
    }

    /// Keeps it.
    pub fn keep(self) {
        put_off().retain(|path| *path != self.0);
    }

    /// Keeps it, if the last step succeeds.
    pub fn finish(self, last_step: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
        let mut unfinished = put_off();
        last_step(&self.0).map(|()| unfinished.retain(|path| *path != self.0))
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        put_off().extract_if(.., |path| *path == self.0).for_each(|path| delete(&path));
    }
}
