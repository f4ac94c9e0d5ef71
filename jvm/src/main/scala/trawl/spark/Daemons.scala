package trawl.spark

import java.util.concurrent.ThreadFactory

/** Makes threads that never keep the JVM alive. */
private[spark] final class Daemons(name: String) extends ThreadFactory {
  def newThread(work: Runnable): Thread = {
    val thread = new Thread(work, name)
    thread.setDaemon(true)
    thread
  }
}
