package trawl.spark.read

import org.apache.spark.TaskContext

import trawl.spark.{Library, SessionInfo}

/** See native/ffi/src/jvm/plan.rs. */
private final class PlanNative {
  Library.load()

  @native def request(load: String): String
  @native def check(request: String): String
  @native def isExact(request: String, filter: String): Boolean
  @native def countsRows(request: String): Boolean
  @native def scan(request: String, columns: String, filters: String, limit: Long): String
  @native def plan(scan: String, cluster: ListingCluster): String
  @native def runJob(scan: String, job: String): String
  @native def metricTable(): String

  /** The library asks this while it waits. */
  def wantsToStop(): Boolean =
    Thread.currentThread.isInterrupted || Option(TaskContext.get()).exists(_.isInterrupted())
}

/** Lends the executors to the library's planner. */
private final class ListingCluster(request: Request, scan: String) {
  private val context = request.spark.sparkContext

  /** The library calls this with a job a line, and takes an outcome a line. */
  def run(jobs: String): String = {
    val tasks = jobs.split('\n').filter(_.nonEmpty).toList
    val description = context.getLocalProperty("spark.job.description")
    context.setJobDescription(s"Listing ${request.summary}")
    val job = new RunJob(request.session, scan)
    try context.parallelize(tasks, tasks.size.max(1)).map(job).collect().mkString("\n")
    finally context.setJobDescription(description)
  }
}

private final class RunJob(session: SessionInfo, scan: String)
    extends (String => String)
    with Serializable {
  def apply(job: String): String = session.enter(new PlanNative().runJob(scan, job))
}
