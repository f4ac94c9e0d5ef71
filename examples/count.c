/* Counts the rows of a read, through the C interface: count '{"paths": ["pages"]}' */
#include <stdio.h>

#include <arrow/c/abi.h>
#include <trawl.h>

int main(int argc, char **argv) {
  struct ArrowArrayStream stream;
  char *error = trawl_scan(argc > 1 ? argv[1] : "", &stream);
  if (error) {
    fprintf(stderr, "%s\n", error);
    trawl_free_error(error);
    return 1;
  }
  struct ArrowArray batch;
  long long rows = 0;
  int failed;
  while (!(failed = stream.get_next(&stream, &batch)) && batch.release) {
    rows += batch.length;
    batch.release(&batch);
  }
  if (failed) {
    fprintf(stderr, "%s\n", stream.get_last_error(&stream));
  } else {
    printf("%lld rows\n", rows);
  }
  stream.release(&stream);
  return failed != 0;
}
