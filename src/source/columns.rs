//! The cells of a manifest's row that coeface keeps with a face and does not interpret.

use std::sync::Arc;

use csv::StringRecord;
use serde::{Deserialize, Serialize};

/// The other columns of a face's row in a manifest, such as a name or a date of birth.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<[String; 2]>", into = "Vec<[String; 2]>")]
pub struct Columns(Option<(Arc<StringRecord>, StringRecord)>);

impl Columns {
    /// The rows of one manifest share their `names`, so that a million of them stay small.
    pub(super) fn new(names: &Arc<StringRecord>, cells: StringRecord) -> Self {
        Self((!names.is_empty()).then(|| (names.clone(), cells)))
    }

    /// Each column's name and cell, in the manifest's order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().flat_map(|(names, cells)| names.iter().zip(cells))
    }

    /// The cell in the column with exactly this name.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.iter().find(|&(own, _)| own == name).map(|(_, cell)| cell)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Adds to `names` those of its own that are not there yet.
    pub fn add_names_to(&self, names: &mut Vec<String>) {
        for (name, _) in self.iter() {
            if !names.iter().any(|known| known == name) {
                names.push(name.to_owned());
            }
        }
    }
}

impl From<Vec<[String; 2]>> for Columns {
    fn from(columns: Vec<[String; 2]>) -> Self {
        let [names, cells] = [0, 1].map(|side| columns.iter().map(|pair| &pair[side]).collect());
        Self::new(&Arc::new(names), cells)
    }
}

impl From<Columns> for Vec<[String; 2]> {
    fn from(columns: Columns) -> Self {
        columns.iter().map(|(name, cell)| [name.into(), cell.into()]).collect()
    }
}
