//! The signals that ask this process to stop.

use runpen::CancellationToken;
use tokio::signal::unix::{SignalKind, signal};

use crate::failure::{Failure, Result};

/// A token that the next SIGINT, SIGTERM or SIGHUP cancels. From now on none ends the process.
pub(crate) fn on_signal() -> Result<CancellationToken> {
    let token = CancellationToken::new();
    let hangup = (!is_under_nohup()).then(SignalKind::hangup);
    for kind in [SignalKind::interrupt(), SignalKind::terminate()].into_iter().chain(hangup) {
        let mut signals = signal(kind).map_err(Failure::internal)?;
        let token = token.clone();
        tokio::spawn(async move {
            token.run_until_cancelled(signals.recv()).await;
            token.cancel();
        });
    }
    Ok(token)
}

#[allow(unsafe_code)]
fn is_under_nohup() -> bool {
    // SAFETY: a `sigaction` of zeros is valid, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &raw mut current);
        current.sa_sigaction == libc::SIG_IGN
    }
}
