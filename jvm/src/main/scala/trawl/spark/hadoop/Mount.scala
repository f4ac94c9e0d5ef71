package trawl.spark.hadoop

import java.io.{Closeable, EOFException, FileNotFoundException, IOException}

import scala.annotation.tailrec

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs._
import org.apache.hadoop.hdfs.DistributedFileSystem

/** A Hadoop file system, by the library's keys and with the meaning of its `Store` trait. */
private final class Mount(root: String, configuration: Configuration) extends Closeable {
  private val uri = new Path(root).toUri

  // Hadoop's cache would give an instance with the settings, so the identity, of an earlier query.
  private val fs = FileSystem.newInstance(uri, configuration)

  // Built from its parts, a path may hold any character.
  private def path(key: String) = new Path(uri.getScheme, uri.getAuthority, "/" + key)

  private def ifFound[T](body: => T): Option[T] =
    try Some(body)
    catch { case _: FileNotFoundException | _: ParentNotDirectoryException => None }

  def stat(key: String): Option[FileStatus] = ifFound(fs.getFileStatus(path(key)))

  def list(folder: String): Listing = {
    val self = path(folder)
    // Some file systems look for the folder only when asked for its first entry.
    new Listing(self, ifFound(fs.listStatusIterator(self)).filter(e => ifFound(e.hasNext).nonEmpty))
  }

  def open(key: String, start: Long): Input = new Input(fs.open(path(key)), start)

  def create(key: String): Output = new Output(fs.create(path(key), true))

  def rename(from: String, to: String, replace: Boolean): Unit = {
    val (source, target) = (path(from), path(to))
    val old = stat(to)
    if (old.nonEmpty && !replace) throw new FileAlreadyExistsException("it exists")
    if (old.exists(_.isDirectory)) throw new PathIsDirectoryException(to)
    if (old.isEmpty) fs.mkdirs(target.getParent)
    fs match {
      case hdfs: DistributedFileSystem =>
        hdfs.rename(source, target, if (replace) Options.Rename.OVERWRITE else Options.Rename.NONE)
      case _ if old.isEmpty => move(source, target)
      case _                =>
        // No other file system replaces in one step, so the old file is kept until the new is in.
        val aside = path(from + ".replaced")
        move(target, aside)
        try move(source, target)
        catch {
          case error: IOException =>
            move(aside, target)
            throw error
        }
        fs.delete(aside, false)
    }
  }

  private def move(source: Path, target: Path): Unit =
    if (!fs.rename(source, target)) throw new IOException(s"cannot rename $source to $target")

  /** A key that ends in a slash deletes only a folder, and any other only a file. */
  def delete(key: String, recursive: Boolean): Unit = {
    def isEmpty = {
      val listing = list(key)
      try listing.next(1).isEmpty
      finally listing.close()
    }
    val folder = key.isEmpty || key.endsWith("/")
    if (stat(key).exists(_.isDirectory == folder) && (!folder || recursive || isEmpty)) {
      try {
        if (!fs.delete(path(key), recursive) && stat(key).nonEmpty)
          throw new IOException("the file system did not delete it")
      } catch { case _: PathIsNotEmptyDirectoryException => () } // another writer has come
    }
  }

  def close(): Unit = fs.close()
}

private final class Listing(folder: Path, entries: Option[RemoteIterator[FileStatus]])
    extends Closeable {

  /** Gives fewer than `most` only at the end. */
  def next(most: Int): Vector[FileStatus] = entries.fold(Vector.empty[FileStatus]) { entries =>
    val all = Iterator.continually(entries).takeWhile(_.hasNext).map(_.next())
    // Asked to list a file, Hadoop gives that file.
    all.filter(_.getPath.toUri.getPath != folder.toUri.getPath).take(most).toVector
  }

  def close(): Unit = entries.foreach {
    case open: Closeable => open.close()
    case _               => ()
  }
}

private final class Input(stream: FSDataInputStream, start: Long) extends Closeable {
  private lazy val startsInside =
    try {
      if (start > 0) stream.seek(start)
      true
    } catch { case _: EOFException => false }

  /** Gives fewer than `most` bytes only at the end. */
  def read(buffer: Array[Byte], most: Int): Int = {
    @tailrec def fill(length: Int): Int = {
      val count = if (length < most) stream.read(buffer, length, most - length) else -1
      if (count < 0) length else fill(length + count)
    }
    if (startsInside) fill(0) else 0
  }

  def close(): Unit = stream.close()
}

private final class Output(stream: FSDataOutputStream) extends Closeable {
  private var finished = false

  def write(bytes: Array[Byte]): Unit = stream.write(bytes)

  def finish(): Unit = {
    stream.close()
    finished = true
  }

  /** In a bucket, closing an abandoned stream would publish it. */
  def close(): Unit = if (!finished) {
    if (stream.hasCapability(StreamCapabilities.ABORTABLE_STREAM)) stream.abort()
    else stream.close()
  }
}
