//! HTTP: takes requests, and puts the latency and the faults on the replies.

use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll};

use bytes::Bytes;
use http::header::{CONTENT_LENGTH, TRANSFER_ENCODING};
use http::{Request, Response};
use http_body_util::BodyExt;
use hyper::body::{Body, Frame, Incoming};
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

use crate::call::{Call, Reply, error, reply};
use crate::conditions::{Fault, Network};
use crate::contents::Contents;
use crate::{NAME, control, json, xml};

#[derive(Default)]
pub(crate) struct State {
    contents: Mutex<Contents>,
    network: Mutex<Network>,
}

impl State {
    pub fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().expect("no earlier panic")
    }

    pub fn network(&self) -> MutexGuard<'_, Network> {
        self.network.lock().expect("no earlier panic")
    }
}

pub(crate) async fn serve(listener: TcpListener, state: Arc<State>) {
    loop {
        let (socket, _) = listener.accept().await.expect("a descriptor for a connection");
        let _ = socket.set_nodelay(true);
        let state = state.clone();
        let service = service_fn(move |request| handle(state.clone(), request));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
    }
}

async fn handle(state: Arc<State>, request: Request<Incoming>) -> hyper::Result<Response<Sent>> {
    let (parts, body) = request.into_parts();
    let mut call = Call::new(parts, body.collect().await?.to_bytes());
    if call.bucket == "_mock" {
        return Ok(send(control::answer(&state, &call), false));
    }
    let (mut latency, fault) = state.network().admit(&call);
    match fault {
        Some(Fault::Delay(delay)) => latency += delay,
        Some(Fault::EmptyPage) => drop(call.query.insert("max-keys".into(), "0".into())),
        _ => {}
    }
    if !latency.is_zero() {
        tokio::time::sleep(latency).await;
    }
    let answer = || match call.json {
        _ if call.bucket != NAME => error(404, "NoSuchBucket"),
        true => json::answer(&state.contents(), &call),
        false => xml::answer(&mut state.contents(), &call),
    };
    let cut = matches!(fault, Some(Fault::Cut));
    let reply = match fault {
        Some(Fault::Status(status)) => error(status, "InjectedFault"),
        Some(Fault::RetryAfter(wait)) => reply(429, &[("retry-after", &wait.to_string())], ""),
        Some(Fault::Body(body)) => reply(200, &[("content-type", "text/html")], body),
        Some(Fault::LostReply) => {
            answer();
            error(503, "InjectedFault")
        }
        Some(Fault::Cut | Fault::Delay(_) | Fault::EmptyPage) | None => answer(),
    };
    Ok(send(reply, cut))
}

fn send(reply: Reply, cut: bool) -> Response<Sent> {
    let (mut head, mut body) = reply.into_parts();
    if !head.headers.contains_key(TRANSFER_ENCODING) {
        head.headers.insert(CONTENT_LENGTH, body.len().into());
    }
    if cut {
        body.truncate(body.len() / 2);
    }
    Response::from_parts(head, Sent { data: Some(body), cut, flushed: false })
}

/// A body that may end in a broken connection.
struct Sent {
    data: Option<Bytes>,
    cut: bool,
    flushed: bool,
}

impl Body for Sent {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        match self.data.take() {
            Some(data) => Poll::Ready(Some(Ok(Frame::data(data)))),
            None if !self.cut => Poll::Ready(None),
            // hyper sends what it has buffered only when the body waits.
            None if !self.flushed => {
                self.flushed = true;
                context.waker().wake_by_ref();
                Poll::Pending
            }
            None => Poll::Ready(Some(Err(io::ErrorKind::ConnectionAborted.into()))),
        }
    }
}
