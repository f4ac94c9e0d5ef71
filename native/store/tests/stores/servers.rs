//! MinIO, moto and Azurite, each started for its test.

use std::fs;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use object_store::azure::{AzureAccessKey, AzureAuthorizer, AzureCredential};
use object_store::client::HttpRequestBody;
use trawl_mock::cached;
use trawl_store::{Entry, ErrorKind, contract};

use crate::*;

const USER: &str = "tester";
/// Valid base64, for Azure.
const SECRET: &str = "hunter2hunter2hu";
const WRONG_SECRET: &str = "hunter3hunter3hu";

struct Server {
    process: Child,
    address: SocketAddr,
}

impl Server {
    /// Waits until the server prints `ready`. Before that, MinIO asks clients to wait a minute.
    fn start(ready: &str, command: impl FnOnce(SocketAddr) -> Command) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let log = tempfile::NamedTempFile::new().unwrap();
        let output = || log.as_file().try_clone().unwrap();
        let printed = || fs::read_to_string(&log).unwrap();
        let process = command(address).stdout(output()).stderr(output()).spawn().unwrap();
        let mut server = Self { process, address };
        let start = Instant::now();
        while !printed().contains(ready) {
            assert_eq!(server.process.try_wait().unwrap(), None, "{}", printed());
            assert!(start.elapsed() < Duration::from_secs(120), "{}", printed());
            std::thread::sleep(Duration::from_millis(50));
        }
        server
    }

    fn endpoint(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Sends a request that no store makes, and gives the answer, which must be a success.
    fn send(&self, method: &str, path: &str, headers: &str) -> String {
        let mut socket = TcpStream::connect(self.address).unwrap();
        let fixed = format!("host: {}\r\nconnection: close\r\ncontent-length: 0", self.address);
        write!(socket, "{method} {path} HTTP/1.1\r\n{headers}{fixed}\r\n\r\n").unwrap();
        let mut answer = String::new();
        socket.read_to_string(&mut answer).unwrap();
        assert!(answer.starts_with("HTTP/1.1 2"), "{answer}");
        answer
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn hadoop(pairs: &[(&str, &str)]) -> Settings {
    let pairs = pairs.iter().map(|(key, value)| (key.to_string(), value.to_string()));
    Settings { hadoop: Some(pairs.collect()), ..Settings::default() }
}

fn s3(server: &Server, bucket: &str, secret: &str) -> Arc<dyn Store> {
    let settings = hadoop(&[
        ("fs.s3a.endpoint", &server.endpoint()),
        ("fs.s3a.endpoint.region", "us-east-1"),
        (
            "fs.s3a.aws.credentials.provider",
            "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        ),
        ("fs.s3a.access.key", USER),
        ("fs.s3a.secret.key", "not for this bucket"),
        (&format!("fs.s3a.bucket.{bucket}.secret.key"), secret),
    ]);
    open(&format!("s3a://{bucket}"), &settings)
}

fn assert_denied(store: &dyn Store, setting: &str) {
    let error = run(keys(store, Listing::shallow(""))).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Denied, "{error}");
    assert!(error.cause.contains(setting) && !format!("{error:?}").contains("hunter"), "{error}");
}

/// Serves the bucket `data`, in a region that clients must find out. With certificates in
/// `home/certs`, over TLS.
fn minio(program: &Path, home: &Path) -> Server {
    fs::create_dir_all(home.join("disk/data")).unwrap();
    Server::start("API: http", |address| {
        let mut command = Command::new(program);
        command.args(["server", "--address", &address.to_string(), "--certs-dir"]);
        command.args([home.join("certs"), home.join("disk")]).env("HOME", home);
        command.envs([("MINIO_ROOT_USER", USER), ("MINIO_ROOT_PASSWORD", SECRET)]);
        command.envs([
            ("MINIO_UPDATE", "off"),
            ("MINIO_BROWSER", "off"),
            ("MINIO_CALLHOME_ENABLE", "off"),
        ]);
        command.env("MINIO_SITE_REGION", "eu-north-1");
        command
    })
}

#[test]
fn minio_takes_our_signatures_and_keeps_the_contract() {
    let Some(program) = cached("minio/bin/minio") else { return };
    let home = tempfile::tempdir().unwrap();
    let server = minio(&program, home.path());
    let store = s3(&server, "data", SECRET);
    run(contract::check(&*store, "contract/"));
    run(contract::check_names(&*store, "odd/", &["p_09:30.html", "t\tab ", "a=b;c'(d)~!$@"]));
    assert_denied(&*s3(&server, "data", WRONG_SECRET), "fs.s3a.access.key");

    let open_uploads = || {
        let objects = fs::read_dir(home.path().join("disk/.minio.sys/multipart")).unwrap();
        objects.flat_map(|object| fs::read_dir(object.unwrap().path())).flatten().count()
    };
    leave_upload_open(&*store, "staging/a");
    leave_upload_open(&*store, "staging2/b");
    assert_eq!(open_uploads(), 2);
    run(store.clear("staging/", &Counters::default())).unwrap();
    assert_eq!(open_uploads(), 1);
}

#[test]
fn moto_keeps_the_contract_with_any_key() {
    let Some(program) = cached("venv/bin/moto_server") else { return };
    let server = Server::start("Running on http", |address| {
        let mut command = Command::new(program);
        command.args(["-H", "127.0.0.1", "-p", &address.port().to_string()]);
        command
    });
    server.send("PUT", "/data", "");
    let store = s3(&server, "data", SECRET);
    run(contract::check(&*store, "contract/"));
    run(contract::check_names(
        &*store,
        "odd/",
        &["d/a", "d//a", "http://h/x", "a/../b", "b", "\u{1}"],
    ));

    leave_upload_open(&*store, "staging/a");
    assert!(server.send("GET", "/data?uploads", "").contains("staging/a"));
    run(store.clear("staging/", &Counters::default())).unwrap();
    assert!(!server.send("GET", "/data?uploads", "").contains("staging/a"));

    server.send("PUT", "/data--use1-az4--x-s3", "");
    let express = s3(&server, "data--use1-az4--x-s3", SECRET);
    assert!(!express.lists_ranges());
    run(contract::check_names(&*express, "names/", &["a", "b/c", "b/d/e"]));
}

#[test]
fn azurite_takes_our_signatures_and_keeps_the_contract() {
    let Some(program) = cached("azurite/node_modules/.bin/azurite-blob") else { return };
    let home = tempfile::tempdir().unwrap();
    let server = Server::start("successfully listens", |address| {
        let mut command = Command::new(program);
        command.args(["--disableTelemetry", "--silent", "--inMemoryPersistence"]);
        command.args(["--blobHost", "127.0.0.1", "--blobPort", &address.port().to_string()]);
        command.env("AZURITE_ACCOUNTS", format!("{USER}:{SECRET}")).current_dir(home.path());
        command
    });
    let put = |path: &str, headers: &[(&str, &str)]| {
        let request = http::Request::put(format!("{}{path}", server.endpoint()));
        let request =
            headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let mut request = request.body(HttpRequestBody::empty()).unwrap();
        let key = AzureCredential::AccessKey(AzureAccessKey::try_new(SECRET).unwrap());
        AzureAuthorizer::new(&key, USER).try_authorize(&mut request).unwrap();
        let lines = request
            .headers()
            .iter()
            .map(|(name, value)| format!("{name}: {}\r\n", value.to_str().unwrap()));
        server.send("PUT", path, &lines.collect::<String>());
    };
    put("/tester/data?restype=container", &[]);
    let azure = |secret| {
        let settings = hadoop(&[("fs.azure.account.key.tester.dfs.core.windows.net", secret)]);
        let endpoint = Some(format!("{}/{USER}", server.endpoint()));
        open("abfss://data@tester.dfs.core.windows.net", &Settings { endpoint, ..settings })
    };
    let store = azure(SECRET);
    run(contract::check(&*store, "contract/"));
    run(contract::check_names(&*store, "odd/", &["p_09:30.html", "d/a", "d//a", "http://h/x"]));
    assert_denied(&*azure(WRONG_SECRET), "fs.azure.account.key.tester");

    put(
        "/tester/data/made",
        &[("x-ms-blob-type", "BlockBlob"), ("x-ms-meta-hdi_isfolder", "true")],
    );
    let counters = Counters::default();
    assert_eq!(run(store.stat("made", &counters)), Ok(Some(Entry::Folder)));
    assert_eq!(run(keys(&*store, Listing::shallow(""))).unwrap(), [""; 0]);
    run(store.clear("made/", &counters)).unwrap();
    assert_eq!(run(store.stat("made", &counters)), Ok(None));
}

/// Tunnels each `CONNECT` to `target`, and reports its head.
fn proxy(target: SocketAddr) -> (SocketAddr, std::sync::mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, (report, heads)) = (listener.local_addr().unwrap(), std::sync::mpsc::channel());
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut head = [0; 1024];
            let length = client.read(&mut head).unwrap();
            let _ = report.send(String::from_utf8_lossy(&head[..length]).into_owned());
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            let server = TcpStream::connect(target).unwrap();
            let back = (server.try_clone().unwrap(), client.try_clone().unwrap());
            for (mut from, mut to) in [(client, server), back] {
                std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            }
        }
    });
    (address, heads)
}

/// Certificates and identity come from the environment here, so the client is a child process.
#[test]
fn tls_and_a_proxy_work_from_the_environment() {
    if std::env::var_os("TRAWL_TEST_CHILD").is_some() {
        return run(contract::check_names(
            &*open("s3://data", &Settings::default()),
            "tls/",
            &["a"],
        ));
    }
    let Some(program) = cached("minio/bin/minio") else { return };
    let home = tempfile::tempdir().unwrap();
    let certs = home.path().join("certs");
    fs::create_dir(&certs).unwrap();
    let arguments = "req -x509 -newkey rsa:2048 -nodes -keyout private.key -out public.crt -subj /CN=test \
                     -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    let made = Command::new("openssl").args(arguments.split(' ')).current_dir(&certs).output();
    assert!(made.unwrap().status.success());
    let server = minio(&program, home.path());
    let (proxy, heads) = proxy(server.address);
    let child = |variables: &[(&str, &str)]| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.arg("tls_and_a_proxy_work_from_the_environment").env_clear();
        command.envs([
            ("TRAWL_TEST_CHILD", "1"),
            ("AWS_ACCESS_KEY_ID", USER),
            ("AWS_SECRET_ACCESS_KEY", SECRET),
        ]);
        command.env("AWS_ENDPOINT_URL", format!("https://{}", server.address));
        String::from_utf8(command.envs(variables.iter().copied()).output().unwrap().stdout).unwrap()
    };
    let trusted = ("SSL_CERT_FILE", &*certs.join("public.crt").display().to_string());
    for output in
        [child(&[trusted]), child(&[trusted, ("HTTPS_PROXY", &format!("http://u:p@{proxy}"))])]
    {
        assert!(output.contains("1 passed"), "{output}");
    }
    assert!(heads.try_recv().unwrap().contains("Basic dTpw"));
    let untrusted = child(&[]);
    assert!(untrusted.contains("1 failed") && untrusted.contains("certificate"), "{untrusted}");
}
