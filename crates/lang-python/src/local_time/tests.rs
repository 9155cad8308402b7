use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn any_time() -> impl Strategy<Value = Tm> {
    any::<[i32; 10]>().prop_map(
        |[year, month, day, hour, minute, second, weekday, year_day, is_dst, offset]| {
            let zone = String::new();
            Tm { year, month, day, hour, minute, second, weekday, year_day, is_dst, offset, zone }
        },
    )
}

fn any_zone() -> impl Strategy<Value = Zone> {
    let names = ["", "Asia/Tokyo", "America/New_York", "Australia/Lord_Howe", "AAA3BBB", "Nowhere"];
    prop::sample::select(names.to_vec()).prop_map(|name| Zone::from_tz(name).unwrap())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_format_of_any_time_fits_or_is_refused(
        format in "(%[-_0^#]{0,2}[0-9]{0,8}[EO]?[ -~]?|.){0,8}",
        time in any_time(),
        zone in any_zone(),
    ) {
        let mut text = Vec::new();
        let fits = strftime(format.as_bytes(), &time, &zone, &mut text, 4096);
        let max_bytes = if fits { 4096 } else { 3 << 20 };
        prop_assert!(text.len() <= max_bytes);
    }

    #[test]
    fn any_tz_is_a_zone_or_a_path(
        tz in "[:/]?[A-Z<>é]{0,5}[-+]?[0-9:]{0,4}[A-Z]{0,4}(,[MJ]?[0-9./]{0,8}){0,2}",
        seconds in any::<i32>(),
    ) {
        match Zone::from_tz(&tz) {
            Ok(zone) => prop_assert!(zone.localtime(seconds.into()).is_some()),
            Err(ZoneFileError) => prop_assert!(tz.starts_with('/')),
        }
    }

    #[test]
    fn mktime_undoes_localtime(
        seconds in prop_oneof![0..1i64 << 32, -1i64 << 55..1 << 55],
        zone in any_zone(),
    ) {
        prop_assert_eq!(zone.mktime(&zone.localtime(seconds).unwrap()), seconds);
    }
}

#[test]
fn a_year_that_does_not_fit_is_refused() {
    let tokyo = Zone::from_tz("Asia/Tokyo").unwrap();
    assert_eq!([i64::MIN, i64::MAX].map(|seconds| tokyo.localtime(seconds)), [None, None]);
}

#[test]
fn only_a_zone_that_never_leaves_utc_is_utc() {
    let is_utc = |tz| Zone::from_tz(tz).unwrap().is_utc();
    assert!(["", "Etc/UTC", "GMT0", "Nowhere"].into_iter().all(is_utc));
    assert!(!["Europe/London", "GMT0BST", "JST-9"].into_iter().any(is_utc));
}
