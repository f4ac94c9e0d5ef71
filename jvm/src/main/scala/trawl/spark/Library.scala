package trawl.spark

import java.io.IOException
import java.nio.file.{Files, Paths}
import java.util.Locale

import org.apache.spark.SparkEnv

/**
 * Loads the native library, once for each class loader.
 *
 * This is not done in an initializer, whose failure the JVM explains only the first time. A failed
 * load is tried again by the next call, which gives the cause again.
 */
private[spark] object Library {
  private val PathSetting = "spark.trawl.library.path"
  private val FolderSetting = "spark.trawl.library.tmpdir"

  @volatile private var loaded = false

  def load(): Unit = if (!loaded) synchronized {
    if (!loaded) {
      loadCopy()
      loaded = true
    }
  }

  /** A library file belongs to one class loader, so each loads a copy of its own. */
  private def loadCopy(): Unit = {
    val folder = setting(FolderSetting).getOrElse(System.getProperty("java.io.tmpdir"))
    val library = open()
    try {
      // Only we may enter the new folder, so nobody can swap the file before it is loaded.
      val home = Files.createTempDirectory(Paths.get(folder), "trawl-").toAbsolutePath
      val copy = home.resolve(System.mapLibraryName("trawl"))
      try {
        Files.copy(library, copy)
        System.load(copy.toString)
      } finally {
        // Where a mapped file cannot go yet (NFS), a leftover is better than a failure.
        copy.toFile.delete()
        home.toFile.delete()
      }
    } catch {
      case cause @ (_: IOException | _: UnsatisfiedLinkError) =>
        throw new TrawlException(
          s"cannot load Trawl's native library from a copy in $folder: $cause. If that folder is " +
            s"missing, full or mounted noexec, set $FolderSetting to one that can hold and run " +
            s"code. If the library does not suit this system, set $PathSetting to one built for it.",
          cause
        )
    } finally library.close()
  }

  private def open() = setting(PathSetting) match {
    case Some(path) =>
      try Files.newInputStream(Paths.get(path))
      catch {
        case cause: IOException =>
          throw new TrawlException(s"cannot read $path, which $PathSetting names: $cause", cause)
      }
    case None =>
      val resource = s"/trawl/native/$platform/${System.mapLibraryName("trawl")}"
      Option(getClass.getResourceAsStream(resource)).getOrElse {
        throw new TrawlException(
          s"this Trawl jar has no native library for $platform. Run scripts/build on such a " +
            s"machine and use its jar, or set $PathSetting to the library that it builds."
        )
      }
  }

  private def platform: String = {
    val os = System.getProperty("os.name").toLowerCase(Locale.ROOT)
    val arch = System.getProperty("os.arch")
    s"${if (os.startsWith("mac")) "darwin" else os}-${if (arch == "amd64") "x86_64" else arch}"
  }

  private def setting(name: String): Option[String] =
    Option(SparkEnv.get).flatMap(_.conf.getOption(name)).orElse(sys.props.get(name))
}
