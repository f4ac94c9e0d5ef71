package trawl.spark.hadoop

import java.io.{Closeable, FileNotFoundException}
import java.nio.file.AccessDeniedException
import java.security.PrivilegedExceptionAction
import java.util.concurrent.{ConcurrentHashMap, Executors}

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.node.{BooleanNode, NullNode}
import org.apache.hadoop.fs._
import org.apache.hadoop.security.{AccessControlException, UserGroupInformation}

import trawl.spark.{Daemons, Json, Library}

private[spark] final class HadoopNative {
  Library.load()

  @native def register(): Unit
  @native def take(): String
  @native def payload(call: Long): Array[Byte]
  @native def answer(call: Long, answer: String, buffer: Array[Byte], length: Int): Unit
}

/**
 * Serves the library's Hadoop store: daemon threads take its calls, make them on a `FileSystem` as
 * the user that asked, and bring back the answers. The library bounds how many run at once.
 */
private[spark] object HadoopServer {
  private val ChunkSize = 256 << 10

  private val users = new ConcurrentHashMap[String, UserGroupInformation]
  private val slots = new ConcurrentHashMap[Long, Slot]
  private val buffers = ThreadLocal.withInitial[Array[Byte]](() => new Array[Byte](ChunkSize))

  /** Something that stays open between calls, and the user whose it is. */
  private final class Slot(val user: UserGroupInformation, val content: Closeable)

  private lazy val native: HadoopNative = {
    val native = new HadoopNative
    val threads = Executors.newCachedThreadPool(new Daemons("trawl-hadoop"))
    native.register()
    threads.execute { () =>
      while (true) {
        val call = native.take()
        threads.execute(() => serve(call))
      }
    }
    native
  }

  /** Makes sure that calls are served, and that those marked `user` run as this thread's user. */
  def lend(user: String): Unit = {
    users.computeIfAbsent(user, _ => UserGroupInformation.getCurrentUser)
    val _ = native
  }

  private def serve(json: String): Unit = {
    val call = Json.parse(json)
    val answer = Json.obj()
    var length = 0
    try {
      val (value, read) = perform(call)
      answer.replace("done", value)
      length = read
    } catch {
      // Whatever went wrong, the caller must hear of it, or it would wait for ever.
      case error: Throwable =>
        answer.putObject("failed").put("kind", kind(error)).put("cause", describe(error))
    }
    val bytes = if (length > 0) buffers.get else Array.emptyByteArray
    native.answer(call.get("id").asLong, answer.toString, bytes, length)
  }

  private val Done: (JsonNode, Int) = (NullNode.instance, 0)

  /** Gives the answer, and how many bytes it left in this thread's buffer. */
  private def perform(call: JsonNode): (JsonNode, Int) = {
    val operation = call.get("operation")
    val slot = call.get("slot").asLong
    operation.get("name").asText match {
      case "mount" =>
        val settings = Json.entries(operation.get("settings"))
        val user = users.get(settings(HadoopSettings.UserKey))
        val root = operation.get("root").asText
        val mount = as(user)(new Mount(root, HadoopSettings.toConfiguration(settings)))
        slots.put(slot, new Slot(user, mount))
        Done
      case "release" =>
        Option(slots.remove(slot)).foreach(open => as(open.user)(open.content.close()))
        Done
      case _ =>
        val mount = slots.get(call.get("mount").asLong)
        as(mount.user)(performOn(mount, call))
    }
  }

  private def performOn(mounted: Slot, call: JsonNode): (JsonNode, Int) = {
    val mount = mounted.content.asInstanceOf[Mount]
    val operation = call.get("operation")
    val key = operation.get("key").asText

    // The library makes one call at a time on a slot.
    def kept[T <: Closeable](open: => T): T = {
      val slot = call.get("slot").asLong
      if (!slots.containsKey(slot)) slots.put(slot, new Slot(mounted.user, open))
      slots.get(slot).content.asInstanceOf[T]
    }

    operation.get("name").asText match {
      case "stat" =>
        (mount.stat(key).fold[JsonNode](NullNode.instance)(toJson), 0)
      case "list" =>
        (Json.array(kept(mount.list(key)).next(operation.get("most").asInt).map(toJson)), 0)
      case "read" =>
        val most = operation.get("most").asInt.min(ChunkSize)
        val length = kept(mount.open(key, operation.get("start").asLong)).read(buffers.get, most)
        (BooleanNode.valueOf(length < most), length)
      case "write" =>
        val output = kept(mount.create(key))
        output.write(native.payload(call.get("id").asLong))
        if (operation.get("last").asBoolean) output.finish()
        Done
      case "rename" =>
        mount.rename(key, operation.get("to").asText, operation.get("replace").asBoolean)
        Done
      case "delete" =>
        mount.delete(key, operation.get("recursive").asBoolean)
        Done
    }
  }

  private def as[T](user: UserGroupInformation)(body: => T): T =
    user.doAs(new PrivilegedExceptionAction[T] { def run(): T = body })

  private def toJson(status: FileStatus): JsonNode = Json
    .obj()
    .put("name", status.getPath.getName)
    .put("kind", if (status.isFile) "file" else if (status.isDirectory) "folder" else "link")
    .put("length", status.getLen)
    .put("modified", status.getModificationTime)

  /** The library's `ErrorKind`. */
  private def kind(error: Throwable): String = error match {
    case _: FileNotFoundException                             => "NotFound"
    case _: FileAlreadyExistsException                        => "Exists"
    case _: ChecksumException                                 => "Unreadable"
    case _: AccessControlException | _: AccessDeniedException => "Denied"
    case _: UnsupportedFileSystemException | _: ParentNotDirectoryException |
        _: PathIsDirectoryException | _: IllegalArgumentException =>
      "Invalid"
    case _ => "Unavailable"
  }

  /** The error and its causes on one line. HDFS puts the server's stack into its messages. */
  private def describe(error: Throwable): String = {
    val chain = Iterator.iterate(error)(_.getCause).takeWhile(_ != null).take(5)
    val messages = chain.map(e => Option(e.getMessage).getOrElse(e.toString).takeWhile(_ != '\n'))
    val text = messages.reduce((all, next) => if (all.contains(next)) all else s"$all: $next")
    s"$text (Hadoop's ${error.getClass.getSimpleName})"
  }
}
