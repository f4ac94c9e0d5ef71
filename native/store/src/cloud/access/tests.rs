use std::sync::{Arc, Mutex};

use trawl_mock::Fault;

use super::*;
use crate::cloud::Bucket;
use crate::{Counters, ErrorKind, Location, Store, runtime};

const GS: &str = "gs://data";
const S3: &str = "s3a://data";
const ABFS: &str = "abfss://data@me.dfs.core.windows.net";
const AZURE_OAUTH: &str = "fs.azure.account.auth.type=OAuth \
    fs.azure.account.oauth.provider.type=org.apache.hadoop.fs.azurebfs.oauth2";

/// `words` are `name=value`: capitals for a variable, `endpoint`, or else a Hadoop setting. The
/// word `alone` means that there is no JVM. The real environment is never read.
fn find(root: &str, words: &str) -> Found<Access> {
    let pairs = words.split_whitespace().filter_map(|word| word.split_once('='));
    let pairs: BTreeMap<_, _> =
        pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let hadoop = (!words.starts_with("alone")).then(|| pairs.clone());
    let settings = Settings { hadoop, endpoint: pairs.get("endpoint").cloned(), anonymous: false };
    assert!(!format!("{settings:?}").contains("hunter"));
    Access::find(&Location::parse(root, None).unwrap().root, &settings, &|name| {
        pairs.get(name).cloned()
    })
}

fn outcome(root: &str, words: &str) -> String {
    find(root, words).map_or_else(|refusal| format!("{refusal:?}"), |access| access.identity.source)
}

/// A home folder with gcloud's login, AWS profiles and key files.
fn home() -> tempfile::TempDir {
    let home = tempfile::tempdir().unwrap();
    for (name, text) in [
        (".config/gcloud/application_default_credentials.json", r#"{"type": "authorized_user"}"#),
        (".aws/credentials", "[default]\r\naws_access_key_id = a\r\naws_secret_access_key = b\r\n"),
        (".aws/config", "[profile work]\nsso_session = x\n"),
        ("empty", ""),
        ("key.json", r#"{"type": "service_account"}"#),
        ("federated.json", r#"{"type": "external_account"}"#),
    ] {
        let path = home.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    home
}

#[test]
fn the_identity_is_the_one_that_hadoop_or_the_sdk_would_take() {
    let home = home();
    let key = "google.cloud.auth.service.account.json.keyfile=~/key.json";
    let keys = "fs.s3a.access.key=a fs.s3a.secret.key=hunter2";
    let variables = "AWS_ACCESS_KEY_ID=a AWS_SECRET_ACCESS_KEY=hunter2";
    let provider = "fs.s3a.aws.credentials.provider";
    let chain = format!("{provider}=com.amazonaws.auth.DefaultAWSCredentialsProviderChain");
    let new_chain =
        format!("{provider}=software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider");
    for (root, words, source) in [
        (GS, "HOME=~", "the VM's service account"),
        (GS, "alone HOME=~", "the key file of gcloud's login"),
        (GS, "HOME=~ fs.gs.auth.type=APPLICATION_DEFAULT", "the key file of gcloud's login"),
        (GS, key, "the key file of google.cloud.auth"),
        (GS, &format!("{key} trawl.gcs.connector=3"), "the VM's service account"),
        (
            GS,
            "GOOGLE_APPLICATION_CREDENTIALS=~/key.json trawl.gcs.connector=2",
            "the key file of GOOGLE",
        ),
        (GS, "GOOGLE_APPLICATION_CREDENTIALS=~/key.json trawl.gcs.connector=3", "the VM's"),
        (GS, "fs.gs.auth.service.account.enable=false fs.gs.auth.null.enable=true", "anonymous"),
        (GS, "fs.gs.auth.type=UNAUTHENTICATED google.cloud.auth.type=COMPUTE_ENGINE", "anonymous"),
        (GS, "alone STORAGE_EMULATOR_HOST=localhost:1", "anonymous"),
        (S3, &format!("{keys} {variables}"), "fs.s3a.access.key"),
        (S3, &format!("{keys} fs.s3a.bucket.data.access.key=c"), "fs.s3a.bucket.data.access.key"),
        (
            S3,
            &format!("{keys} fs.s3a.bucket.other.delegation.token.binding=X"),
            "fs.s3a.access.key",
        ),
        (
            S3,
            &format!("{keys} {provider}=com.amazonaws.auth.InstanceProfileCredentialsProvider"),
            "the instance's",
        ),
        (S3, variables, "AWS_ACCESS_KEY_ID"),
        (S3, "HOME=~ AWS_ROLE_ARN=r AWS_WEB_IDENTITY_TOKEN_FILE=f", "the instance's role"),
        (S3, "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI=/x", "AWS_CONTAINER"),
        (S3, &format!("{keys} {chain} HOME=~"), "the AWS profile default"),
        (S3, &format!("{chain} HOME=~ AWS_CREDENTIAL_PROFILES_FILE=~/empty"), "the instance's"),
        (S3, &format!("{chain} HOME=~ AWS_SHARED_CREDENTIALS_FILE=~/empty"), "the AWS profile"),
        (S3, &format!("{new_chain} HOME=~ AWS_SHARED_CREDENTIALS_FILE=~/empty"), "the instance's"),
        (S3, "alone HOME=~ AWS_ROLE_ARN=r AWS_WEB_IDENTITY_TOKEN_FILE=f", "AWS_ROLE_ARN"),
        (
            ABFS,
            "fs.azure.account.key=a fs.azure.account.key.me.dfs.core.windows.net=b",
            "fs.azure.account.key.me",
        ),
        (
            ABFS,
            "fs.azure.account.auth.type=SAS fs.azure.sas.fixed.token=sig=x",
            "fs.azure.sas.fixed.token",
        ),
        (
            ABFS,
            "alone AZURE_STORAGE_CONNECTION_STRING=AccountName=me;AccountKey=a",
            "AZURE_STORAGE_CONN",
        ),
        (
            ABFS,
            "alone AZURE_STORAGE_CONNECTION_STRING=AccountName=you;AccountKey=a",
            "the managed identity",
        ),
    ] {
        let found = outcome(root, &words.replace('~', home.path().to_str().unwrap()));
        assert!(found.starts_with(source), "{words}: {found}");
    }
}

#[test]
fn a_dataproc_cluster_is_served_natively_as_its_vm() {
    let settings = "fs.gs.impl=com.google.cloud.hadoop.fs.gcs.GoogleHadoopFileSystem \
        fs.AbstractFileSystem.gs.impl=com.google.cloud.hadoop.fs.gcs.GoogleHadoopFS \
        fs.gs.project.id=p fs.gs.system.bucket=b fs.gs.working.dir=/ fs.gs.block.size=134217728 \
        fs.gs.metadata.cache.enable=false fs.gs.metadata.cache.type=FILESYSTEM_BACKED \
        fs.gs.metadata.cache.directory=/cache fs.gs.reported.permissions=777 \
        fs.gs.application.name.suffix=-dataproc fs.gs.client.type=HTTP_API_CLIENT \
        hadoop.security.authentication=simple";
    let defaults = "fs.gs.auth.type=COMPUTE_ENGINE fs.gs.auth.service.account.enable=true \
        fs.gs.enable.service.account.auth=true fs.gs.requester.pays.mode=DISABLED \
        fs.gs.token.server.url=https://oauth2.googleapis.com/token \
        fs.gs.universe.domain=googleapis.com";
    for (connector, more) in [(2, ""), (3, ""), (2, defaults), (3, defaults)] {
        let found = outcome(GS, &format!("{settings} {more} trawl.gcs.connector={connector}"));
        assert!(found.starts_with("the VM's service account"), "{connector} {more}: {found}");
    }
}

#[test]
fn what_cannot_be_translated_is_left_to_hadoop_by_name() {
    let home = home();
    for (root, words) in [
        (GS, "fs.gs.auth.impersonation.service.account.for.user.me=x"),
        (GS, "google.cloud.auth.service.account.keyfile=key.p12"),
        (GS, "fs.gs.auth.access.token.provider.impl=X"),
        (GS, "fs.gs.service.account.auth.keyfile=key.p12"),
        (GS, "google.cloud.enable.service.account.auth=false"),
        (GS, "fs.gs.token.server.url=https://tokens.example.com"),
        (GS, "fs.gs.auth.type=USER_CREDENTIALS"),
        (GS, "fs.gs.auth.type=UNAUTHENTICATED trawl.gcs.connector=2"),
        (GS, "fs.gs.auth.service.account.json.keyfile=~/federated.json"),
        (GS, "fs.gs.encryption.key=hunter2"),
        (GS, "fs.gs.requester.pays.mode=AUTO"),
        (GS, "fs.gs.impl=com.vendor.FileSystem"),
        (GS, "jvm.https.proxyHost=proxy"),
        (
            S3,
            "fs.s3a.aws.credentials.provider=org.apache.hadoop.fs.s3a.auth.AssumedRoleCredentialProvider",
        ),
        (S3, "fs.s3a.bucket.data.aws.credentials.provider=com.mine.SimpleAWSCredentialsProvider"),
        (S3, "fs.s3a.aws.credentials.provider="),
        (S3, "fs.s3a.bucket.data.fs.s3a.secret.key=hunter2"),
        (S3, "fs.s3a.bucket.data.encryption.algorithm=SSE-C"),
        (S3, "fs.s3a.server-side-encryption-algorithm=CSE-KMS"),
        (S3, "hadoop.security.credential.provider.path=jceks://x"),
        ("s3://data", "fs.s3.impl=com.amazon.ws.emr.hadoop.fs.EmrFileSystem"),
        (ABFS, "fs.azure.account.auth.type.me.dfs.core.windows.net=Custom"),
        (ABFS, "fs.azure.account.keyprovider=Shell"),
        (ABFS, "fs.azure.sas.fixed.token.data.me.dfs.core.windows.net=hunter2"),
    ] {
        let found = outcome(root, &words.replace('~', home.path().to_str().unwrap()));
        let name = words.split('=').next().unwrap();
        assert!(found.starts_with("Untranslated") && found.contains(name), "{words}: {found}");
        assert!(!found.contains("hunter"));
    }
    let words = format!("alone HOME={} AWS_PROFILE=work", home.path().display());
    assert!(outcome(S3, &words).contains("export-credentials"));
    assert_eq!(outcome("hdfs://host", ""), "Scheme");
}

#[test]
fn mistakes_are_named_and_not_echoed() {
    let utf16 = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&utf16, b"\xFF\xFE[\0").unwrap();
    let own_type = AZURE_OAUTH.replace("auth.type=", "auth.type.me.dfs.core.windows.net=");
    for (root, words, named) in [
        (GS, "fs.gs.auth.service.account.json.keyfile={hunter2}", "json.keyfile"),
        (GS, "endpoint=https://me:hunter2@host", "endpoint"),
        (ABFS, "endpoint=https://host/?sig=hunter2", "endpoint"),
        (ABFS, "", "fs.azure.account.key.me.dfs.core.windows.net"),
        ("abfss://data", "", "ACCOUNT"),
        ("gs://data-*", "", "glob"),
        (S3, "alone AWS_PROFILE=typo", "AWS_PROFILE"),
        (S3, &format!("alone AWS_SHARED_CREDENTIALS_FILE={}", utf16.path().display()), "UTF-8"),
        (ABFS, &format!("{own_type}.MsiTokenProvider"), "provider.type.me.dfs.core.windows.net"),
        ("abfss://data@me.dfs.example", "alone AZURE_STORAGE_SAS_TOKEN=sig=hunter2", "endpoint"),
    ] {
        let found = outcome(root, words);
        assert!(found.starts_with("Invalid") && found.contains(named), "{words}: {found}");
        assert!(!found.contains("hunter"));
    }
}

#[test]
fn addresses_follow_each_connector() {
    for (root, words, url) in [
        (GS, "", "https://storage.googleapis.com/data"),
        (GS, "fs.gs.storage.root.url=http://h:1/", "http://h:1/data"),
        (GS, "fs.gs.storage.root.url=http://h:1/ endpoint=o/storage/v1/", "https://o/data"),
        (S3, "fs.s3a.endpoint=s3.amazonaws.com", "https://data.s3.us-east-1.amazonaws.com"),
        ("s3://a.b", "alone AWS_REGION=cn-north-1", "https://s3.cn-north-1.amazonaws.com.cn/a.b"),
        (S3, "fs.s3a.endpoint=h:1 fs.s3a.connection.ssl.enabled=false", "http://data.h:1"),
        (S3, "fs.s3a.endpoint=h fs.s3a.bucket.data.path.style.access=TRUE", "https://h/data"),
        (S3, "alone AWS_ENDPOINT_URL=http://h", "http://h/data"),
        (
            "s3://b--usw2-az1--x-s3",
            "AWS_REGION=r",
            "https://b--usw2-az1--x-s3.s3express-usw2-az1.r.amazonaws.com",
        ),
        (ABFS, "fs.azure.account.key=a", "https://me.blob.core.windows.net/data"),
    ] {
        let access = find(root, words).unwrap();
        assert_eq!(access.url_in(&access.region), url);
    }
    let words = "fs.s3a.endpoint=s3.eu-west-1.amazonaws.com fs.s3a.encryption.algorithm=AES256 \
                 fs.s3a.bucket.data.server-side-encryption-algorithm=SSE-KMS fs.s3a.encryption.key=k \
                 fs.s3a.proxy.host=p fs.s3a.proxy.port=8 fs.s3a.proxy.username=u fs.s3a.proxy.password=@";
    let access = find(S3, words).unwrap();
    assert_eq!((&*access.region, &*access.proxy.unwrap().url), ("eu-west-1", "http://u:%40@p:8"));
    assert!(access.creation_headers.iter().map(|(_, value)| value).eq(["aws:kms", "k"]));
}

/// Asks twice about an object of the mock bucket, which also plays the token server at `LOOP` and
/// answers for it with `token`. Gives the last `Authorization`, and how many tokens were fetched.
fn sign_in(root: &str, words: &str, token: Fault) -> crate::Result<(String, usize)> {
    let mock = trawl_mock::Bucket::start();
    let seen = Arc::new(Mutex::new((String::new(), 0)));
    let record = seen.clone();
    mock.intercept(move |call| {
        let (authorization, tokens) = &mut *record.lock().unwrap();
        if call.key == "object" {
            *authorization =
                call.header("authorization").or(call.parameter("sig")).unwrap().to_owned();
            return None;
        }
        *tokens += 1;
        Some(token.clone())
    });
    let words = format!("{words} endpoint=http://LOOP")
        .replace("LOOP", &mock.endpoint()["http://".len()..]);
    let bucket = Bucket::open(&Location::parse(root, None)?.root, &find(root, &words).unwrap())?;
    for _ in 0..2 {
        runtime().block_on(bucket.stat("object", &Counters::default()))?;
    }
    Ok(seen.lock().unwrap().clone())
}

#[test]
fn tokens_are_fetched_once_and_sent() {
    let token = r#"{"access_token": "T", "expires_in": 3600, "expires_on": "4102444800",
        "AccessKeyId": "ID", "SecretAccessKey": "S", "Token": "T", "Expiration": "2100-01-01T00:00:00Z"}"#;
    let home = home();
    let file = home.path().join("key.json").display().to_string();
    let client = "fs.azure.account.oauth2.client";
    let secret =
        format!("{client}.id=i {client}.secret=s {client}.endpoint=http://LOOP/t/oauth2/token");
    let pod =
        "AWS_CONTAINER_CREDENTIALS_FULL_URI=http://LOOP/pod AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE";
    let msi = "fs.azure.account.oauth2.msi.endpoint=http://LOOP/msi";
    for (root, words, start, fetched) in [
        (GS, "GCE_METADATA_HOST=LOOP", "Bearer T", 1),
        (S3, &format!("{pod}={file}"), "AWS4-HMAC-SHA256 Credential=ID/", 1),
        (ABFS, &format!("{AZURE_OAUTH}.ClientCredsTokenProvider {secret}"), "Bearer T", 1),
        (ABFS, &format!("{AZURE_OAUTH}.MsiTokenProvider {msi}"), "Bearer T", 1),
        (ABFS, "alone AZURE_STORAGE_SAS_TOKEN=?sv=1&sig=a%2Bb", "a+b", 0),
    ] {
        let (authorization, tokens) = sign_in(root, words, Fault::Body(token.to_owned())).unwrap();
        assert!(authorization.starts_with(start) && tokens == fetched, "{words}: {authorization}");
    }
}

#[test]
fn a_service_account_signs_its_own_token() {
    let key = std::process::Command::new("openssl").args(["genrsa", "2048"]).output().unwrap();
    let key = String::from_utf8(key.stdout).unwrap();
    let json = serde_json::json!({
        "type": "service_account", "client_email": "a@b", "private_key_id": "1", "private_key": key
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, json.to_string()).unwrap();
    let words = format!("fs.gs.auth.service.account.json.keyfile={}", file.path().display());
    let (authorization, tokens) = sign_in(GS, &words, Fault::Status(404)).unwrap();
    assert_eq!((authorization.split('.').count(), tokens), (3, 0));
}

#[test]
fn having_no_credentials_is_a_clear_error_without_secrets() {
    let error = sign_in(GS, "GCE_METADATA_HOST=LOOP", Fault::Status(404)).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Denied);
    assert!(error.cause.contains("the VM's") && error.cause.contains("anonymous=true"), "{error}");

    let words = "alone AZURE_CLIENT_ID=i AZURE_TENANT_ID=t AZURE_CLIENT_SECRET=hunter2 AZURE_AUTHORITY_HOST=http://LOOP";
    let echo = r#"{"access_token": "T", "expires_in": "hunter2"}"#;
    let error = sign_in(ABFS, words, Fault::Body(echo.to_owned())).unwrap_err();
    assert!(error.cause.contains("***") && !error.cause.contains("hunter"), "{error}");
}

#[test]
fn a_general_azure_token_goes_only_to_azure_or_to_a_host_with_settings() {
    let general = "fs.azure.account.auth.type=SAS fs.azure.sas.fixed.token=sig=hunter2";
    let words = format!("{general} fs.azure.account.auth.type.me.stack.example=SAS");
    assert_eq!(outcome(ABFS, &words), "fs.azure.sas.fixed.token");
    assert_eq!(outcome("abfss://data@me.stack.example", &words), "fs.azure.sas.fixed.token");
    for host in ["other.example", "stack.example", "me.dfs.core.windows.net.example"] {
        assert!(outcome(&format!("abfss://data@{host}"), &words).contains("not a host of Azure"));
    }
}
