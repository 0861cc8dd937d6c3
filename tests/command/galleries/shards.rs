//! Galleries in parts.

use super::*;

#[test]
fn parts_with_a_shared_model_merge_to_the_single_machine_gallery() {
    let desk = Desk::new();
    desk.people("sample", 1..6, 1..3);
    desk.people("all", 1..9, 1..3);
    desk.ok("enroll model.db sample --dims 16");
    desk.ok("enroll single.db all --model model.db");
    let mut faces = 0;
    // A source stands for the gallery that it would make.
    for (part, model) in [(1, "model.db"), (2, "sample --dims 16"), (3, "model.db")] {
        desk.ok(&format!("enroll {part}.db all --shard {part}/3 --model {model}"));
        let summary = desk.summary(&format!("{part}.db"));
        assert_eq!(summary["model"], desk.summary("model.db")["model"]);
        faces += summary["faces"].as_u64().unwrap();
    }
    assert_eq!(faces, 16);
    desk.ok("enroll idle.db all --shard 1/100000 --model model.db").says("making 0");
    desk.ok("merge merged.db idle.db 3.db 1.db 2.db 1.db").says("Merged 16 new");
    desk.ok("merge merged.db 2.db merged.db").says("Merged 0 new");
    assert_eq!(desk.contents("merged.db"), desk.contents("single.db"));

    // Erasure comes before the sharing of a model.
    desk.ok("remove single.db all/s1/1.jp2").says("retrained").says("still hold it");
    desk.run("enroll merged.db all --model single.db").exits(2).says("another model");
    desk.ok("remove merged.db all/s1/1.jp2 all/s8/1.jp2");
    desk.ok("retrain merged.db --model single.db");
    desk.ok("enroll merged.db all/s8/../s8/1.jp2");
    assert_eq!(desk.contents("merged.db"), desk.contents("single.db"));
}

#[test]
fn parts_with_other_models_get_new_templates() {
    let desk = Desk::new();
    desk.people("all", 1..7, 1..3);
    for method in ["eigenfaces", "coefficients"] {
        desk.ok(&format!("enroll {method}.db all --method {method}"));
        for part in [1, 2] {
            desk.ok(&format!("enroll {method}{part}.db all --shard {part}/2 --method {method}"));
        }
        desk.ok(&format!("merge new-{method}.db {method}2.db {method}1.db"));
        assert_eq!(
            desk.contents(&format!("new-{method}.db")),
            desk.contents(&format!("{method}.db"))
        );
    }
    desk.ok("enroll fixed.db all --shard 1/2 --model eigenfaces.db");
    desk.ok("merge fixed.db eigenfaces2.db");
    assert_eq!(desk.contents("fixed.db"), desk.contents("eigenfaces.db"));
    desk.run("merge fixed.db coefficients1.db")
        .exits(2)
        .says("coefficients1.db: its --method conflicts");
}

#[test]
#[ignore = "needs Python with dask and distributed"]
fn the_dask_script_gives_the_single_machine_answers() {
    let desk = Desk::new();
    desk.people("all", 1..41, 1..3);
    desk.people("probes", 1..9, 4..5);
    write(desk.path("all/copy.jpg"), read("corpora/demo/gallery/s12/1.jpg"));
    desk.ok("enroll single.db all --dims 32");
    let on_cluster = |arguments: &str| {
        let mut script = assert_cmd::Command::new("python3");
        script.arg(in_project("scripts/run-on-dask")).current_dir(desk.path(""));
        script.args(["--coeface", env!("CARGO_BIN_EXE_coeface"), "--shards", "3", "--local", "2"]);
        finish(script.args(arguments.split_whitespace())).exits(0).rows()
    };

    on_cluster("enroll merged.db all --model single.db");
    assert_eq!(desk.contents("merged.db"), desk.contents("single.db"));
    assert_eq!(desk.files("merged.db").len(), 1);
    let matches = desk.matches("single.db", "probes --top 3");
    assert_eq!(on_cluster("match merged.db probes --top 3"), matches);
    on_cluster("--parts enroll parts all --model single.db");
    assert_eq!(on_cluster("--parts match parts probes --top 3"), matches);
    for same in ["photo", "person"] {
        let pairs = desk.ok(&format!("dedupe single.db --same {same} --format jsonl")).rows();
        assert!(!pairs.is_empty());
        assert_eq!(on_cluster(&format!("dedupe merged.db --same {same}")), pairs);
    }
}
