//! The process that parses, and the messages that it exchanges with its parent: a length, and then
//! that many bytes of postcard.

use std::io::{self, BufReader, Read, Write};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;
use std::{process, thread};

use rustix::process::{Resource, Rlimit, setrlimit};
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};
use symtrail_index::facts::Grammar;

use crate::{extract, structural};

/// The exit status of a worker that has run out of time.
pub(crate) const TIMED_OUT: i32 = 124;
const STACK_BYTES: usize = 256 << 20;
const MAX_MEMORY_BYTES: u64 = 4 << 30;
const WATCH_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Serialize, Deserialize)]
pub(crate) struct Request<'a> {
    #[serde(borrow)]
    pub(crate) task: Task<'a>,
    pub(crate) grammar: Grammar,
    /// Processor time, so that a busy machine fails no file.
    pub(crate) max_millis: u64,
    pub(crate) text: &'a str,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Task<'a> {
    Facts,
    /// How the grammars read the text as a structural pattern.
    Shapes,
    /// Where this structural pattern matches.
    Matches(&'a str),
}

/// Answers requests on standard input until it closes. This is all that a worker process does.
pub fn serve() -> io::Result<()> {
    static DEADLINE: AtomicU64 = AtomicU64::new(u64::MAX);
    // A limit that is lower already stays as it is.
    for (resource, limit) in [(Resource::Data, MAX_MEMORY_BYTES), (Resource::Core, 0)] {
        _ = setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) });
    }
    thread::spawn(|| {
        while used_millis() < DEADLINE.load(Relaxed) {
            thread::sleep(WATCH_INTERVAL);
        }
        process::exit(TIMED_OUT);
    });
    let answer_all = || {
        let (mut input, mut output, mut buffer) =
            (BufReader::new(io::stdin().lock()), io::stdout().lock(), Vec::new());
        loop {
            let request: Request<'_> = match receive(&mut input, &mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
                received => received?,
            };
            DEADLINE.store(used_millis() + request.max_millis, Relaxed);
            let Request { task, grammar, text, .. } = request;
            match task {
                Task::Facts => send(&mut output, &extract::parsed(grammar, text)),
                Task::Shapes => send(&mut output, &structural::shapes(text)),
                Task::Matches(pattern) => send(&mut output, &structural::matches(grammar, pattern, text)),
            }?;
            DEADLINE.store(u64::MAX, Relaxed);
        }
    };
    let answering = thread::Builder::new().stack_size(STACK_BYTES).spawn(answer_all)?;
    answering.join().unwrap_or_else(|_| Err(io::Error::other("the parser panicked")))
}

fn used_millis() -> u64 {
    let used = clock_gettime(ClockId::ProcessCPUTime);
    (used.tv_sec * 1000 + used.tv_nsec / 1_000_000) as u64
}

pub(crate) fn send(output: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut bytes = postcard::to_extend(message, vec![0; 4]).map_err(io::Error::other)?;
    let len = bytes.len() as u32 - 4;
    bytes[..4].copy_from_slice(&len.to_le_bytes());
    output.write_all(&bytes)?;
    output.flush()
}

pub(crate) fn receive<'a, T: Deserialize<'a>>(
    input: &mut impl Read,
    buffer: &'a mut Vec<u8>,
) -> io::Result<T> {
    let mut len = [0; 4];
    input.read_exact(&mut len)?;
    buffer.resize(u32::from_le_bytes(len) as usize, 0);
    input.read_exact(buffer)?;
    postcard::from_bytes(buffer).map_err(io::Error::other)
}
