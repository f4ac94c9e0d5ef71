package trawl.spark

import scala.util.Try

import trawl.spark.hadoop.{HadoopServer, HadoopSettings}

/** The exports of native/ffi/examples/probe.rs, which takes the library's place. */
final class Probe {
  Library.load()

  @native def panic(): Unit
  @native def checkContract(folder: String, settings: String): Unit
}

object Panic {
  def main(arguments: Array[String]): Unit = for (_ <- 1 to 2) println(Try(new Probe().panic()))
}

object Contract {
  def main(arguments: Array[String]): Unit = {
    val user = HadoopSettings.currentUser()
    HadoopServer.lend(user)
    val settings = Json.obj(Map(HadoopSettings.UserKey -> user))
    new Probe().checkContract(arguments(0), s"""{"hadoop": $settings}""")
    println("kept")
  }
}
