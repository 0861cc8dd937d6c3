//! Keeps many threads from each decoding a huge image at once.

use std::sync::{Condvar, Mutex, PoisonError};

use super::limits;

static SHARED: Budget = Budget::new(limits::SHARED_BYTES);

struct Budget {
    whole: usize,
    free: Mutex<usize>,
    returned: Condvar,
}

impl Budget {
    const fn new(whole: usize) -> Self {
        Self { whole, free: Mutex::new(whole), returned: Condvar::new() }
    }

    fn reserve(&self, bytes: usize) -> Reservation<'_> {
        let bytes = bytes.min(self.whole);
        let free = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        let free = self.returned.wait_while(free, |free| *free < bytes);
        *free.unwrap_or_else(PoisonError::into_inner) -= bytes;
        Reservation { budget: self, bytes }
    }
}

/// A share of the memory for decoding, given back when it is dropped.
pub(super) struct Reservation<'a> {
    budget: &'a Budget,
    bytes: usize,
}

impl Reservation<'static> {
    /// Waits until `bytes` are free or, if that is more than there is, until everything is.
    pub(super) fn wait_for(bytes: usize) -> Self {
        SHARED.reserve(bytes)
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        *self.budget.free.lock().unwrap_or_else(PoisonError::into_inner) += self.bytes;
        self.budget.returned.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::thread;

    use super::*;

    #[test]
    fn threads_never_hold_more_than_the_budget_and_a_larger_wish_is_served_alone() {
        let (budget, held) = (Budget::new(10), AtomicUsize::new(0));
        let work = |bytes: usize| {
            for _ in 0..50 {
                let _reservation = budget.reserve(bytes);
                let others = held.fetch_add(bytes, Ordering::SeqCst);
                assert!(others == 0 || others + bytes <= 10, "{bytes} beside {others}");
                thread::yield_now();
                held.fetch_sub(bytes, Ordering::SeqCst);
            }
        };
        thread::scope(|scope| {
            for bytes in [3, 4, 4, 7, 25] {
                scope.spawn(move || work(bytes));
            }
        });
    }
}
