//! Closed-set identification: how near the top of its candidate list each probe's person stands.

/// Where a probe's own person first stands among its candidates, from 1. `None` is a miss at every
/// rank: the person was not listed, or the probe could not be read.
pub type Rank = Option<usize>;

/// The rank of `person` among `candidates`, which come nearest first.
pub fn rank_of<P: PartialEq>(person: P, candidates: impl IntoIterator<Item = P>) -> Rank {
    candidates.into_iter().position(|candidate| candidate == person).map(|index| index + 1)
}

/// The number of probes found at rank `k` or better.
pub fn hits(ranks: &[Rank], k: usize) -> usize {
    ranks.iter().flatten().filter(|&&rank| rank <= k).count()
}

/// The share of probes found at rank `k` or better; 0 if there are none.
pub fn rate(ranks: &[Rank], k: usize) -> f64 {
    hits(ranks, k) as f64 / ranks.len().max(1) as f64
}

/// The cumulative match characteristic: [`rate`] at each rank from 1 to `depth`.
pub fn cumulative_match(ranks: &[Rank], depth: usize) -> Vec<f64> {
    let mut found: Vec<_> = ranks.iter().flatten().collect();
    found.sort_unstable();
    let within = |k| found.partition_point(|&&rank| rank <= k);
    (1..=depth).map(|k| within(k) as f64 / ranks.len().max(1) as f64).collect()
}

/// The k-nearest-neighbour decision: the commonest of `neighbours`, which come nearest first. A tie
/// goes to the nearer.
pub fn vote<P: PartialEq>(neighbours: &[P]) -> Option<&P> {
    let votes = |person: &&P| neighbours.iter().filter(|other| other == person).count();
    neighbours.iter().rev().max_by_key(votes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_probe_without_a_rank_is_a_miss_at_every_depth() {
        let ranks = [rank_of('a', "aba".chars()), Some(3), rank_of('z', "ab".chars()), Some(1)];
        assert_eq!(cumulative_match(&ranks, 4), [0.5, 0.5, 0.75, 0.75]);
        assert_eq!([rate(&ranks, 2), rate(&ranks, 3), rate(&[], 1)], [0.5, 0.75, 0.0]);
    }

    #[test]
    fn the_majority_wins_and_then_the_nearer() {
        assert_eq!(vote(&[1, 2, 2]), Some(&2));
        assert_eq!(vote(&[3, 1, 2, 2, 1]), Some(&1));
        assert_eq!(vote::<u8>(&[]), None);
    }
}
