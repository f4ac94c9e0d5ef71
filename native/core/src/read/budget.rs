//! The bytes that the readers of this process may fetch ahead.
//!
//! A reader takes its leases in key order and may always hold one, so it never waits for another
//! reader, and the file that it needs next never waits for a later one.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Notify;

/// What a reader holds at most until it has had to wait. Memory that is not reused soon costs
/// page faults and cache misses, so a quick store should not fill the whole budget.
const FIRST_REACH: u64 = 32 << 20;

pub static PROCESS: Budget = Budget::new();

pub struct Budget {
    books: Mutex<Books>,
    changed: Notify,
}

struct Books {
    accounts: BTreeMap<u64, Balance>,
    last_id: u64,
}

struct Balance {
    /// The reader's `maxMemory`.
    limit: u64,
    reach: u64,
    held: u64,
    /// Whether its last request was refused.
    full: bool,
}

/// One reader's part in the budget.
pub struct Account {
    budget: &'static Budget,
    id: u64,
}

/// Bytes of the budget, given back on drop.
pub struct Lease {
    account: Arc<Account>,
    pub bytes: u64,
}

impl Budget {
    const fn new() -> Self {
        let books = Books { accounts: BTreeMap::new(), last_id: 0 };
        Self { books: Mutex::new(books), changed: Notify::const_new() }
    }

    pub fn open(&'static self, limit: u64) -> Arc<Account> {
        let mut books = self.books.lock();
        books.last_id += 1;
        let id = books.last_id;
        books.accounts.insert(id, Balance { limit, reach: FIRST_REACH, held: 0, full: false });
        Arc::new(Account { budget: self, id })
    }
}

impl Books {
    fn limit(&self) -> u64 {
        self.accounts.values().map(|balance| balance.limit).max().unwrap_or(0)
    }

    /// What one reader may hold. A lone one leaves half for those that start later.
    fn share(&self) -> u64 {
        self.limit() / self.accounts.len().max(2) as u64
    }

    fn balance(&mut self, account: &Account) -> &mut Balance {
        self.accounts.get_mut(&account.id).expect("an account is in the books until it is dropped")
    }
}

impl Account {
    pub fn share(&self) -> u64 {
        self.budget.books.lock().share()
    }

    pub async fn lease(self: &Arc<Self>, bytes: u64) -> Lease {
        loop {
            let changed = self.budget.changed.notified();
            if let Some(lease) = self.try_lease(bytes) {
                return lease;
            }
            changed.await;
        }
    }

    fn try_lease(self: &Arc<Self>, bytes: u64) -> Option<Lease> {
        let mut books = self.budget.books.lock();
        let all_held: u64 = books.accounts.values().map(|balance| balance.held).sum();
        let (fits, share) = (all_held + bytes <= books.limit(), books.share());
        let balance = books.balance(self);
        let fits = fits && balance.held + bytes <= share.min(balance.reach);
        balance.full = !fits && balance.held > 0;
        if balance.full {
            return None;
        }
        balance.held += bytes;
        Some(Lease { account: self.clone(), bytes })
    }

    /// Says that the reader is waiting for its next file. If fetching has stopped for want of
    /// room, it goes further ahead, so that a slow or retried file holds up only itself.
    pub fn reach_further(&self) {
        let mut books = self.budget.books.lock();
        let balance = books.balance(self);
        if balance.full {
            balance.reach = balance.reach.saturating_mul(2);
            self.budget.changed.notify_waiters();
        }
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        self.budget.books.lock().accounts.remove(&self.id);
        self.budget.changed.notify_waiters();
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let budget = self.account.budget;
        budget.books.lock().balance(&self.account).held -= self.bytes;
        budget.changed.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(account: &Arc<Account>, bytes: u64) -> Vec<Lease> {
        std::iter::from_fn(|| account.try_lease(bytes)).collect()
    }

    #[test]
    fn readers_share_the_largest_limit_and_may_always_hold_one_file() {
        static BUDGET: Budget = Budget::new();
        let first = BUDGET.open(100);
        let first_leases = fill(&first, 10);
        let second = BUDGET.open(1);
        let second_leases = fill(&second, 10);
        let third = BUDGET.open(1);
        assert_eq!((first_leases.len(), second_leases.len()), (5, 5));
        assert_eq!(fill(&third, 10).len(), 1);
        assert_eq!(fill(&third, 1000).len(), 1);
        drop(second_leases);
        assert_eq!(fill(&third, 10).len(), 3);
        drop((first, first_leases));
        assert_eq!(fill(&third, 10).len(), 1);
    }

    #[test]
    fn a_reader_that_waits_reaches_further() {
        static BUDGET: Budget = Budget::new();
        let account = BUDGET.open(16 * FIRST_REACH);
        account.reach_further();
        let held = fill(&account, FIRST_REACH / 4);
        account.reach_further();
        assert_eq!((held.len(), fill(&account, FIRST_REACH / 4).len()), (4, 4));
    }
}
