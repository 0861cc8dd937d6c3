use serde_json::Value;

use super::{assert_near, manifest, number};
use crate::support::{run, run_on, shared};

#[track_caller]
fn finding<'a>(rows: &'a [Value], start: &str) -> &'a Value {
    let is_wanted = |row: &&Value| row["experiment"].as_str().unwrap().starts_with(start);
    rows.iter().find(is_wanted).unwrap_or_else(|| panic!("no row for {start}"))
}

#[track_caller]
fn measured(rows: &[Value], start: &str) -> f64 {
    number(finding(rows, start), "measured")
}

fn on_orl(paper: &str) -> Vec<Value> {
    run(&format!("reproduce {paper} corpora/orl --repeats 1 --format jsonl")).exits(0).rows()
}

#[test]
fn dct_pca_gives_the_replicated_rates() {
    let rows = on_orl("dct-pca");
    assert_near(measured(&rows, "DCT-PCA, first half, 25"), 89.5, 1.0);
    assert_near(measured(&rows, "DCT-PCA, odd images, 25"), 95.0, 1.0);
    assert!(measured(&rows, "DCT-PCA over PCA") > 0.0);
    assert!(measured(&rows, "DCT, first half, 25") > measured(&rows, "DCT-PCA, first half, 25"));
}

#[test]
fn dual_tree_kernel_pca_gives_the_papers_whole_table() {
    let rows = on_orl("dtcwt-kpca");
    let cells: Vec<_> = rows.iter().filter(|row| !row["claimed"].is_null()).collect();
    assert_eq!(cells.len(), 28);
    for cell in cells {
        assert_near(number(cell, "measured"), number(cell, "claimed"), 2.5);
    }
}

#[test]
fn wavelet_pca_keeps_its_rate_at_each_level() {
    let rows = on_orl("wavelet-pca");
    for (level, expected) in [(1, 88.5), (2, 89.5), (4, 90.0)] {
        assert_near(measured(&rows, &format!("Haar, level {level}")), expected, 1.0);
    }
}

#[test]
fn the_texture_papers_example_is_exact_but_for_its_misprint() {
    let rows = on_orl("gltdm");
    assert_eq!(measured(&rows, "worked example, GLTDM"), 256.0);
    assert_eq!(measured(&rows, "worked example, GLCM"), 255.0);
    assert_eq!(finding(&rows, "GLTDM, sym12")["verdict"], "fails");
}

#[test]
fn the_main_papers_claims_are_each_put_to_a_test() {
    let folder = tempfile::tempdir().unwrap();
    let faces = manifest(folder.path().join("faces.csv"), 3, "", |_, _| Some(String::new()));
    let report = folder.path().join("report.html");
    let job = "reproduce compressed-domain --format jsonl --report";
    let rows = run_on(job, &[&report, &faces]).exits(0).rows();
    for claim in ["JPEG 2000 at 1 bpp, unweighted", "losses", "JPEG, speed", "kd-tree"] {
        assert!(finding(&rows, claim)["verdict"].is_string());
    }
    assert!(std::fs::read_to_string(report).unwrap().contains("NRR of coefficients, unweighted"));
    run_on("reproduce dtcwt-kpca", &[&faces]).exits(2).says("use a larger dataset");
}

#[test]
#[ignore = "needs the UMIST and faces94 faces"]
fn the_papers_other_datasets_give_the_replicated_rates() {
    let job = "evaluate --method dct-pca --split 1,3,5,7,9,11,13,15,17,19 --format jsonl";
    assert!(number(&run_on(job, &[&shared("faces/umist")]).exits(0).rows()[0], "rank1") >= 0.99);
    let job = "evaluate --method gltdm --random 15 --repeats 1 --format jsonl";
    assert!(number(&run_on(job, &[&shared("faces/faces94")]).exits(0).rows()[0], "rank1") >= 0.95);
}
