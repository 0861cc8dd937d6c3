//! Writes the stored gallery that the tests keep of this format and model revision.

use std::error::Error;
use std::fs;

use coeface::Settings;
use coeface::gallery::{FORMAT, MODEL_REVISION, SharedModel, Writer};
use coeface::plane::Eyes;
use coeface::source::Record;

fn main() -> Result<(), Box<dyn Error>> {
    // The model is trained on enough faces to be calibrated, and has few axes to keep it small.
    let settings = Settings { dims: Some(8), ..Settings::default() };
    let model = SharedModel::from_source("corpora/demo/gallery", &settings, |_| {})?;
    let mut faces = Vec::new();
    for person in ["s1", "s2", "s3", "s4"] {
        let id = format!("/orl/{person}/1.jp2");
        faces.push(Record::new(&id, person, fs::read(format!("corpora{id}"))?));
    }
    // One face has every optional field. Its eyes lie outside it, so they leave its template alone.
    faces[0].eyes = Some(Eyes { right: [500.0, 500.0], left: [501.0, 500.0] });
    (faces[0].identity.set, faces[0].identity.group) =
        (Some("gallery".into()), Some("1994".into()));

    let path = format!("tests/galleries/format{FORMAT}-revision{MODEL_REVISION}.db");
    fs::create_dir_all("tests/galleries")?;
    fs::write(&path, [])?;
    Writer::open_or_create(&path, || {})?.enrol_with(
        faces.into_iter(),
        &model,
        &settings,
        |_| {},
    )?;
    println!("{path}");
    Ok(())
}
