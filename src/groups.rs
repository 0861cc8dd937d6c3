//! The groups that pairs link things into.

/// For each of `count` things, the lowest-numbered one that `pairs` link it to, however indirectly.
pub fn leaders(count: usize, pairs: impl IntoIterator<Item = [usize; 2]>) -> Vec<usize> {
    let mut leaders: Vec<usize> = (0..count).collect();
    for pair in pairs {
        let [a, b] = pair.map(|mut at| {
            while leaders[at] != at {
                leaders[at] = leaders[leaders[at]];
                at = leaders[at];
            }
            at
        });
        leaders[a.max(b)] = a.min(b);
    }
    // Every link points to a lower number, so one pass in order settles them all.
    for at in 0..count {
        leaders[at] = leaders[leaders[at]];
    }
    leaders
}

#[test]
fn chains_of_pairs_share_their_lowest_member() {
    assert_eq!(leaders(7, [[5, 6], [3, 5], [4, 2], [6, 1]]), [0, 1, 2, 1, 2, 1, 1]);
}
