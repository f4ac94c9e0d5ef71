package trawl.spark

/** A failure inside Trawl. Mistakes in options and paths are `IllegalArgumentException`s instead. */
final class TrawlException(message: String, cause: Throwable)
    extends RuntimeException(message, cause) {
  def this(message: String) = this(message, null)
}
