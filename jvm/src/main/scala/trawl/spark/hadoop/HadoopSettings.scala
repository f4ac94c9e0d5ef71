package trawl.spark.hadoop

import java.io.IOException

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.security.UserGroupInformation
import org.apache.hadoop.security.alias.CredentialProviderFactory
import org.apache.hadoop.security.alias.CredentialProviderFactory.CREDENTIAL_PROVIDER_PATH

/** Hadoop's configuration as the library's settings, and back. They hold secrets. */
private[spark] object HadoopSettings {

  /** Says as whom the Hadoop store acts. See `HadoopServer.lend`. */
  val UserKey = "trawl.user"

  /** Where the key stores' path goes once their secrets are among the settings. */
  private val ResolvedKey = "trawl.resolved." + CREDENTIAL_PROVIDER_PATH

  private def isAboutStores(name: String) =
    name.startsWith("fs.") || name.startsWith("google.cloud.") ||
      name.startsWith("hadoop.security.")

  /** Names this thread's user. Two logins of one name may differ in their tokens. */
  def currentUser(): String = {
    val user = UserGroupInformation.getCurrentUser
    s"${user.getUserName}#${user.hashCode}"
  }

  /** All that concerns stores, and whatever else is not one of Hadoop's defaults. */
  def from(configuration: Configuration): Map[String, String] = {
    def isDefault(name: String) =
      Option(configuration.getPropertySources(name)).exists(_.forall(_.endsWith("-default.xml")))

    val settings = Map.newBuilder[String, String]
    configuration.forEach { entry =>
      val name = entry.getKey
      if (isAboutStores(name) || !isDefault(name))
        Option(configuration.get(name)).foreach(value => settings += name -> value)
    }
    withPasswords(settings.result(), configuration) ++ aboutThisJvm
  }

  /** What else decides whose identity Hadoop's connectors take, and by which way they go out. */
  private def aboutThisJvm: Map[String, String] = {
    val properties = sys.props.toMap.collect {
      case (name, value) if name.startsWith("aws.") || name == "https.proxyHost" =>
        s"jvm.$name" -> value
    }
    properties ++ gcsConnector.map("trawl.gcs.connector" -> _)
  }

  /** The major version of Google's connector. The two read different settings. */
  private lazy val gcsConnector: Option[String] = {
    val loader = new Configuration(false).getClassLoader
    def has(name: String) = List("", "repackaged/gcs/com/google/cloud/hadoop/").exists { shade =>
      loader.getResource(s"com/google/cloud/hadoop/${shade}util/$name.class") != null
    }
    if (has("HadoopCredentialsConfiguration")) Some("3")
    else Some("2").filter(_ => has("HadoopCredentialConfiguration"))
  }

  /** Adds the secrets that Hadoop's connectors would take from key stores. */
  private def withPasswords(settings: Map[String, String], configuration: Configuration) =
    settings.get(CREDENTIAL_PROVIDER_PATH).fold(settings) { path =>
      try {
        var resolved = settings - CREDENTIAL_PROVIDER_PATH + (ResolvedKey -> path)
        CredentialProviderFactory.getProviders(configuration).forEach { provider =>
          provider.getAliases.forEach { name =>
            if (isAboutStores(name)) resolved += name -> new String(configuration.getPassword(name))
          }
        }
        resolved
      } catch {
        // The path stays, so the clouds are left to Hadoop, which reports this if it matters.
        case _: IOException => settings
      }
    }

  def toConfiguration(settings: Map[String, String]): Configuration = {
    val configuration = new Configuration
    settings.get(ResolvedKey).foreach(configuration.set(CREDENTIAL_PROVIDER_PATH, _))
    settings.foreach { case (name, value) => configuration.set(name, value) }
    configuration
  }
}
