//! The stores of one listing. Opening one reads its settings and key files, so it is done once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use trawl_store::{Root, Settings, Store};

use crate::{ReadRequest, Result};

pub(super) struct Stores {
    settings: Settings,
    open: Mutex<HashMap<Root, Arc<dyn Store>>>,
}

impl Stores {
    pub fn new(request: &ReadRequest) -> Self {
        Self { settings: request.session.settings.clone(), open: Mutex::default() }
    }

    pub fn get(&self, root: &Root) -> Result<Arc<dyn Store>> {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        if !open.contains_key(root) {
            open.insert(root.clone(), trawl_store::open(root, &self.settings)?);
        }
        Ok(open[root].clone())
    }
}
