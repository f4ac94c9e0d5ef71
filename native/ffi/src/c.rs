//! The C interface: a read on this machine, as an Arrow stream. `include/trawl.h` is made from it.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char};
use std::sync::Arc;

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_schema::ArrowError;
use trawl_core::local::{self, Progress};
use trawl_core::{Error, ReadRequest, Result, Scan, Session, catch_panic, plan};

/// Prepares a read. Files are listed and read, on all cores, once the first batch is asked for.
///
/// `request` is JSON: `{"paths": ["gs://data/pages"], "options": {"mode": "PERMISSIVE"}}`.
/// On success it fills `stream` and returns null; releasing the stream cancels what is left.
/// Otherwise it returns a message, which the caller gives to `trawl_free_error`.
///
/// # Safety
///
/// `request` ends in a NUL, and `stream` points to room for a stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn trawl_scan(
    request: *const c_char,
    stream: *mut FFI_ArrowArrayStream,
) -> *mut c_char {
    // SAFETY: the caller vouches for `request`.
    let request = unsafe { CStr::from_ptr(request) };
    // A panic that reached C would end the process.
    match catch_panic(|| scan(request.to_bytes())) {
        Ok(opened) => {
            // SAFETY: the caller vouches for `stream`, whose former contents are not read.
            unsafe { stream.write(opened) };
            std::ptr::null_mut()
        }
        Err(error) => CString::new(message(error)).unwrap_or_default().into_raw(),
    }
}

/// Frees a message.
///
/// # Safety
///
/// `message` was returned by `trawl_scan`, is not null, and has not been freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn trawl_free_error(message: *mut c_char) {
    // SAFETY: it came from `CString::into_raw`.
    drop(unsafe { CString::from_raw(message) });
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    paths: Vec<String>,
    #[serde(default)]
    options: BTreeMap<String, String>,
}

fn scan(json: &[u8]) -> Result<FFI_ArrowArrayStream> {
    let Request { paths, options } = serde_json::from_slice(json)
        .map_err(|cause| Error::Invalid(format!("the request is not valid: {cause}")))?;
    let request = ReadRequest::new(paths, &Vec::from_iter(options), Session::local(), None)?;
    plan::check(&request, &|| false)?;
    let scan = Scan::new(request, None, Vec::new(), None)?;
    let schema = Arc::new(scan.schema());
    // Consumers open a stream just to see its schema, so nothing starts before the first batch.
    let mut started = None;
    let mut next = move || -> Result<Option<RecordBatch>> {
        let batches = match &mut started {
            Some(batches) => batches,
            None => started.insert(local::run(
                scan.clone(),
                &Progress::default(),
                |_, mut batches, emit| (&mut batches).try_for_each(|batch| emit(batch?)),
            )?),
        };
        batches.next().transpose()
    };
    let failed = |error| ArrowError::ExternalError(message(error).into());
    // A failure lasts, or a consumer that asked again would take a part of the rows for all.
    let mut last = Ok(());
    let batches = std::iter::from_fn(move || {
        let batch = last.clone().and_then(|()| catch_panic(&mut next));
        last = batch.as_ref().map(drop).map_err(Error::clone);
        batch.map_err(failed).transpose()
    });
    Ok(FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(batches, schema))))
}

/// A C string cannot hold a NUL, and a message may quote a page.
fn message(error: Error) -> String {
    error.to_string().replace('\0', "\\0")
}
