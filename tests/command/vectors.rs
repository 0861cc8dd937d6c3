use ndarray::array;
use ndarray_npy::write_npy;

use crate::support::{run_on, write};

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

#[test]
fn a_header_that_overstates_is_refused_before_memory_is_taken() {
    let folder = tempfile::tempdir().unwrap();
    let with_shape = |shape: &str| {
        let header = format!("{{'descr': '>f4', 'fortran_order': False, 'shape': {shape}}}\n");
        let length = (header.len() as u32).to_le_bytes();
        [&b"\x93NUMPY\x02\0"[..], &length, header.as_bytes(), &3f32.to_be_bytes(), &[0; 4]].concat()
    };
    let search = |bytes| {
        let file = write(folder.path().join("a.npy"), bytes);
        run_on("search --format csv", &[&file, &file])
    };
    assert!(search(with_shape("(2, 1)")).exits(0).stdout.contains("0,2,1,3.0"));
    for (bytes, cause) in [
        (with_shape("(1000000000000, 512)"), "truncated"),
        (with_shape("(4611686018427387904, 4)"), "truncated"),
        (with_shape("(1, 1)"), "more values"),
        (with_shape(&"(".repeat(5000)), "not float32"),
        (b"\x93NUMPY\x02\0\xFF\xFF\xFF\xFF{".to_vec(), "the limit is 10000"),
    ] {
        search(bytes).exits(2).says(cause);
    }
}
