/* Made by cbindgen from native/ffi/src/c.rs. */

#ifndef TRAWL_H
#define TRAWL_H


/* Arrow's C stream interface defines it, in arrow/c/abi.h. */
struct ArrowArrayStream;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * Prepares a read. Files are listed and read, on all cores, once the first batch is asked for.
 *
 * `request` is JSON: `{"paths": ["gs://data/pages"], "options": {"mode": "PERMISSIVE"}}`.
 * On success it fills `stream` and returns null; releasing the stream cancels what is left.
 * Otherwise it returns a message, which the caller gives to `trawl_free_error`.
 *
 * # Safety
 *
 * `request` ends in a NUL, and `stream` points to room for a stream.
 */
char *trawl_scan(const char *request, struct ArrowArrayStream *stream);

/**
 * Frees a message.
 *
 * # Safety
 *
 * `message` was returned by `trawl_scan`, is not null, and has not been freed.
 */
void trawl_free_error(char *message);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TRAWL_H */
