//! How failures are carried through a batch: set aside, and put back among the results.

/// The failures of a batch, in their places.
///
/// Work on a batch takes only the items that have got so far. [`Sieve::sift`] takes those out, and
/// [`Sieve::merge`] puts their results back.
#[derive(Clone)]
pub struct Sieve<E>(Vec<Option<E>>);

impl<E> Sieve<E> {
    /// Parts `results` into their values and their failures.
    pub fn sift<T>(results: impl IntoIterator<Item = Result<T, E>>) -> (Vec<T>, Self) {
        let mut values = Vec::new();
        let keep = |result: Result<T, E>| result.map(|value| values.push(value)).err();
        let failures = results.into_iter().map(keep).collect();
        (values, Self(failures))
    }

    /// A result for each place: its failure, or else the next of `values`.
    pub fn merge<T>(
        self,
        values: impl IntoIterator<Item = T>,
    ) -> impl Iterator<Item = Result<T, E>> {
        let mut values = values.into_iter();
        self.0.into_iter().map(move |failure| match failure {
            Some(failure) => Err(failure),
            None => Ok(values.next().expect("a value for each place without a failure")),
        })
    }

    /// Gives `work` the values of `results` together, and puts what it returns in their places.
    pub fn through<T, U>(
        results: impl IntoIterator<Item = Result<T, E>>,
        work: impl FnOnce(Vec<T>) -> Vec<Result<U, E>>,
    ) -> Vec<Result<U, E>> {
        let (values, sieve) = Self::sift(results);
        sieve.merge(work(values)).map(Result::flatten).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failures_of_both_steps_keep_their_places() {
        let halve = |values: Vec<u8>| {
            assert_eq!(values, [2, 3, 8]);
            values.into_iter().map(|it| if it % 2 == 0 { Ok(it / 2) } else { Err("odd") }).collect()
        };
        let results = Sieve::through([Err("first"), Ok(2), Ok(3), Err("last"), Ok(8)], halve);
        assert_eq!(results, [Err("first"), Ok(1), Err("odd"), Err("last"), Ok(4)]);
    }
}
