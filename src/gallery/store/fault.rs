//! What can go wrong with a gallery's file.

use std::io;
use std::path::Path;

use rusqlite::ErrorCode;

use crate::Error;

/// An error that does not yet name the file.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("not a coeface gallery, or its header is damaged; it is left as it is")]
    Foreign,
    #[error("the gallery was written by a newer coeface ({0}); upgrade to use it")]
    Newer(String),
    #[error("the gallery is damaged ({0}); restore a backup, or enrol into a new file")]
    Damaged(String),
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Other(#[from] Error),
}

pub type Result<T, E = Fault> = std::result::Result<T, E>;

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        let advice = match error.sqlite_error_code() {
            // The last is SQLite's word for a missing table or column.
            None
            | Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown) => {
                return Self::Damaged(error.to_string());
            }
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
                "; all that was committed is kept: make room on the disk and run the command again"
            }
            Some(ErrorCode::DatabaseBusy) => "; another process is holding it",
            Some(_) => "",
        };
        Self::Refused(format!("{error}{advice}"))
    }
}

impl From<rusqlite::types::FromSqlError> for Fault {
    fn from(error: rusqlite::types::FromSqlError) -> Self {
        Self::Damaged(error.to_string())
    }
}

/// Runs `action`, and names the gallery at `path` in its error.
pub fn naming<T>(path: &Path, action: impl FnOnce() -> Result<T>) -> Result<T, Error> {
    action().map_err(|fault| match fault {
        Fault::Other(error) => error,
        fault => Error::Store { path: path.into(), cause: fault.to_string() },
    })
}
