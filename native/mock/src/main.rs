//! Serves a mock bucket and prints its address. It stops when standard input closes, so that it
//! never outlives the test that started it. `control.rs` has the requests that steer it.

fn main() -> std::io::Result<()> {
    let bucket = trawl_mock::Bucket::start();
    println!("{}", bucket.endpoint());
    std::io::copy(&mut std::io::stdin(), &mut std::io::sink())?;
    Ok(())
}
