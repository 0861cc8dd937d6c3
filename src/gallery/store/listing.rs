//! What a gallery holds, face by face, and the names of the columns that are kept with them.

use super::{Result, Store};
use crate::Error;
use crate::face::Thumbnail;
use crate::model::digest;
use crate::source::{Identity, Record};

impl Store {
    /// The `count` faces whose ids follow `after`, in that order. Start after `""`, and go on from
    /// the last id: writers can then work between two calls.
    pub fn list(&self, after: &str, count: usize) -> Result<Vec<Identity>, Error> {
        let faces = self.read(|| self.page(after, count))?;
        Ok(faces.into_iter().map(|(_, facts)| facts.identity).collect())
    }

    /// [`Self::list`], with their thumbnails.
    pub(crate) fn thumbnails(
        &self,
        after: &str,
        count: usize,
    ) -> Result<Vec<(Identity, Thumbnail)>, Error> {
        self.read(|| {
            let faces = self.page(after, count)?.into_iter();
            faces.map(|(key, facts)| Ok((facts.identity, self.picture(key)?.thumbnail))).collect()
        })
    }

    /// The face with exactly this id, if there is one.
    pub fn identity(&self, id: &str) -> Result<Option<Identity>, Error> {
        self.read(|| Ok(self.find(id)?.map(|(_, facts)| facts.identity)))
    }

    /// Whether `record` is, byte for byte, the image that was enrolled under its id.
    pub fn was_given(&self, record: &Record) -> Result<bool, Error> {
        let stored = self.read(|| self.find(&record.identity.id))?;
        Ok(stored.is_some_and(|(_, facts)| facts.content == digest(record.image())))
    }

    /// The names of the manifests' other columns, in the order in which they were first enrolled.
    pub fn column_names(&self) -> Result<Vec<String>, Error> {
        self.read(|| {
            let mut names = Vec::new();
            if self.connection.table_exists(None::<&str>, "columns")? {
                self.each_row("SELECT name FROM columns ORDER BY rowid", [], |row| {
                    names.push(row.get(0)?);
                    Ok(())
                })?;
            }
            Ok(names)
        })
    }

    /// Only a gallery that keeps columns has their table.
    pub(in crate::gallery) fn add_column_names(&self, names: &[String]) -> Result<()> {
        if !names.is_empty() {
            self.run("CREATE TABLE IF NOT EXISTS columns (name TEXT NOT NULL UNIQUE)")?;
        }
        names
            .iter()
            .try_for_each(|name| self.execute("INSERT OR IGNORE INTO columns VALUES (?)", [name]))
    }
}
