use ndarray::array;
use ndarray_npy::write_npy;

use crate::support::run_on;

#[test]
fn search_ranks_rows_and_names_unusable_files() {
    let folder = tempfile::tempdir().unwrap();
    let [base, queries] = ["base.npy", "queries.npy"].map(|name| folder.path().join(name));
    // Saved by columns, as NumPy saves a transposed array.
    write_npy(&base, &array![[0f32, 3.0, 3.0], [0.0, 4.0, 4.0]].t()).unwrap();
    write_npy(&queries, &array![[3f32, 3.0], [0.0, 0.0]]).unwrap();
    let search = || run_on("search --top 2 --format csv", &[&base, &queries]);
    let expected = "query,rank,row,distance\n0,1,1,1.0\n0,2,2,1.0\n1,1,0,0.0\n1,2,1,5.0\n";
    assert_eq!(search().exits(0).stdout, expected);

    write_npy(&queries, &array![3f32, 3.0, 3.0]).unwrap();
    search().exits(2).says("2 dimensions, but the queries have 3");
    write_npy(&queries, &array![[3f32, f32::NAN]]).unwrap();
    search().exits(2).says("queries.npy: row 0 holds NaN");
    write_npy(&queries, &array![[3f64, 3.0]]).unwrap();
    search().exits(2).says("astype('float32')");
}
