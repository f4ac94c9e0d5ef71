use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use tempfile::TempDir;
use trawl_store::{Counters, ErrorKind, Folder, Listing, Location, Settings, contract};

use crate::*;

fn folder() -> (TempDir, String, Arc<dyn Store>) {
    let folder = tempfile::tempdir().unwrap();
    let key = Location::from_local(&folder.path().canonicalize().unwrap()).unwrap().folder_key();
    (folder, key, open("file:/", &Settings::default()))
}

#[test]
fn keeps_the_contract() {
    let (_folder, key, disk) = folder();
    run(contract::check_names(&*disk, &format!("{key}odd/"), &["p_09:30.html", "a\nb", "a\\b "]));
    run(contract::check(&*disk, &format!("{key}contract/")));
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_in_gbk_lists_and_loads_again() {
    let (folder, key, disk) = folder();
    fs::write(folder.path().join(OsStr::from_bytes(b"\xD6\xD0.html")), "gbk").unwrap();
    fs::write(folder.path().join("a.html"), "plain").unwrap();
    let listed = run(keys(&*disk, Listing::shallow(key))).unwrap();
    assert_eq!(listed.len(), 2);
    let again = Location::parse(&disk.root().at(&listed[1]).to_string(), None).unwrap();
    assert_eq!(run(read(&*disk, &again.key)).unwrap(), "gbk");
}

#[test]
fn a_folder_of_several_pages_lists_each_file_once() {
    let (folder, key, disk) = folder();
    let names: Vec<_> = (0..5001).map(|number| format!("{number:04}")).collect();
    names.iter().for_each(|name| fs::write(folder.path().join(name), "").unwrap());
    let mut listed = run(keys(&*disk, Listing::shallow(&key))).unwrap();
    listed.sort();
    assert!(listed.iter().map(|listed| &listed[key.len()..]).eq(&names));
}

#[test]
fn links_are_followed_unless_they_loop_or_are_broken() {
    let (folder, key, disk) = folder();
    let at = |name| folder.path().join(name);
    ["a", "b"].iter().for_each(|name| fs::create_dir(at(*name)).unwrap());
    fs::write(at("b/file"), "x").unwrap();
    for (target, link) in [
        (".", "a/here"),
        ("..", "a/up"),
        ("itself", "a/itself"),
        ("nowhere", "a/broken"),
        ("../b/file", "a/file"),
        ("../b", "a/to-b"),
        ("../a", "b/to-a"),
    ] {
        symlink(target, at(link)).unwrap();
    }
    let page =
        |name| run(pages(&*disk, Listing::shallow(format!("{key}{name}")))).unwrap().remove(0);
    let a = page("a/");
    assert_eq!((a.objects.len(), a.objects[0].length, a.skipped), (1, 1, 4));
    assert_eq!(
        a.folders,
        [Folder { key: format!("{key}a/to-b/"), target: Some(format!("{key}b/")) }]
    );
    let b = page("a/to-b/");
    assert_eq!((b.objects.len(), b.folders.len(), b.skipped), (1, 0, 1));

    for name in ["a/to-b/", "a/"] {
        run(disk.clear(&format!("{key}{name}"), &Counters::default())).unwrap();
    }
    assert!(at("b/file").exists() && !at("a").exists());
}

#[test]
fn a_file_that_shrinks_while_it_is_read_is_an_error() {
    let (folder, key, disk) = folder();
    fs::write(folder.path().join("log"), "0123456789").unwrap();
    let download = run(disk.get(&format!("{key}log"), Get::default(), &Counters::default()));
    fs::write(folder.path().join("log"), "012").unwrap();
    assert_eq!(run(download.unwrap().bytes(100)).unwrap_err().kind, ErrorKind::Changed);
}
