//! Shows the library's warnings.

use super::output::note;

struct Warnings;

impl log::Log for Warnings {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("coeface")
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            note(record.args());
        }
    }

    fn flush(&self) {}
}

/// Writes them to standard error from now on.
pub fn show() {
    log::set_logger(&Warnings).expect("there is no other logger");
    log::set_max_level(log::LevelFilter::Warn);
}
