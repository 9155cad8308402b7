//! Fuzzes the host's decoder.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use runtime_core::engine::{FailureKind, Operation, Reply, Request, ValueBudget};
use runtime_core::{BigInt, Limit, Limits, Value};

use super::{FromWorker, Inbox, Malformed, Received};

fn values() -> impl Strategy<Value = Value> {
    let bytes = || prop::collection::vec(any::<u8>(), 0..40);
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<u64>().prop_map(|bits| f64::from_bits(bits).into()),
        bytes().prop_map(|digits| BigInt::from_signed_bytes_le(&digits).into()),
        bytes().prop_map(Value::Bytes),
        ".{0,20}".prop_map(Value::from),
    ];
    scalar.prop_recursive(6, 60, 6, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..6).prop_map(Value::List),
            prop::collection::vec((".{0,3}", inner), 0..6).prop_map(Value::map),
        ]
    })
}

fn messages() -> impl Strategy<Value = FromWorker> {
    prop_oneof![
        values().prop_map(|value| FromWorker::Reply(Reply::Value(Some(value)))),
        (any::<u64>(), ".*", values()).prop_map(|(id, name, args)| {
            FromWorker::Request(Request::Start {
                id,
                operation: Operation::CallTool { name, args },
            })
        }),
        any::<Vec<u8>>().prop_map(|path| {
            let path = OsString::from_vec(path).into();
            FromWorker::Request(Request::Perform(Operation::Stat { path }))
        }),
        ".*".prop_map(|text| FromWorker::Reply(Reply::failed(FailureKind::Import, &text))),
        ".*".prop_map(|text| FromWorker::Reply(Reply::Incomplete(text))),
        (0..256).prop_map(|code| FromWorker::Reply(Reply::Exited(code))),
    ]
}

fn encoded(message: &FromWorker) -> Vec<u8> {
    let mut bytes = Vec::new();
    message.clone().encode(&mut bytes);
    bytes
}

/// Feeds `bytes` in pieces, and shows `check` each message.
fn feed(
    bytes: &[u8],
    piece: usize,
    limits: &Limits,
    mut check: impl FnMut(FromWorker),
) -> Result<(), Malformed> {
    let mut inbox = Inbox::default();
    for piece in bytes.chunks(piece) {
        inbox.buffer().extend_from_slice(piece);
        while let Some(received) = FromWorker::receive(&mut inbox, limits)? {
            if let Received::Message(message) = received {
                check(message);
            }
        }
    }
    Ok(())
}

fn assert_within_tight_limits(bytes: &[u8]) {
    let limits = Limits::default().value_bytes(300).value_depth(3);
    let check = |message: FromWorker| {
        if let FromWorker::Reply(Reply::Value(Some(value))) = message {
            assert_eq!(ValueBudget::new(&limits).value(&value), Ok(()));
        }
    };
    feed(bytes, 64, &limits, check).ok();
}

proptest! {
    #![proptest_config(Config { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn messages_survive_any_cutting(sent in prop::collection::vec(messages(), 1..4), piece in 1..80usize) {
        let bytes = sent.iter().flat_map(encoded).collect::<Vec<_>>();
        let mut expected = sent.iter();
        let fed = feed(&bytes, piece, &Limits::default(), |got| assert_eq!(Some(&got), expected.next()));
        prop_assert_eq!((fed, expected.len()), (Ok(()), 0));
    }

    #[test]
    fn damaged_messages_never_pass_the_limits(
        message in messages(),
        damage in prop::collection::vec((any::<Index>(), prop_oneof![0..16u8, any::<u8>()]), 0..5),
    ) {
        let mut bytes = encoded(&message);
        for (at, byte) in damage {
            *at.get_mut(&mut bytes) = byte;
        }
        assert_within_tight_limits(&bytes);
    }

    #[test]
    fn noise_never_passes_the_limits(body in prop::collection::vec(prop_oneof![4 => Just(0), 2 => 0..10u8, 1 => any::<u8>()], 0..200)) {
        assert_within_tight_limits(&[&Inbox::header(body.len())[..], &body].concat());
    }
}

#[test]
fn claimed_sizes_and_depths_are_not_believed() {
    let list = encoded(&FromWorker::Reply(Reply::Value(Some(vec![Value::Null].into()))));
    // A list's tag and its length come before the one byte of its item.
    let (reply_head, opening) = list[8..list.len() - 1].split_last_chunk::<9>().unwrap();
    let outcome = |length: usize, body: &[u8]| {
        let bytes = [&Inbox::header(reply_head.len() + length)[..], reply_head, body].concat();
        let mut reply = None;
        let keep = |message: FromWorker| reply = Some(format!("{message:?}"));
        feed(&bytes, usize::MAX, &Limits::default(), keep).map(|()| reply)
    };
    assert_eq!(outcome(1 << 30, &[]), Err(Malformed));
    assert_eq!(outcome(9, &[&opening[..1], &[0xff; 8]].concat()), Err(Malformed));
    let too_deep = FromWorker::Reply(Reply::OverLimit(Limit::ValueDepth(200)));
    assert_eq!(outcome(9_000_000, &opening.repeat(1_000_000)), Ok(Some(format!("{too_deep:?}"))));
}
