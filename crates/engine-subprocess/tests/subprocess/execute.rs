//! `execute_code`.

use std::path::Path;
use std::time::Duration;

use engine_subprocess::{
    ExecuteOptions, Settings, SubprocessPool, detect_language, execute_code, is_supported_language,
};
use runtime_core::Language;

async fn printed(language: &str, code: &str, options: ExecuteOptions) -> String {
    let result = execute_code(language, code, options).await;
    assert_eq!((result.exit_code, &*result.language), (0, language), "{result:?}");
    result.stdout
}

#[tokio::test]
async fn each_language_runs_from_a_file_with_its_extension() {
    for (language, code, ending) in [
        ("python", "print(__file__)", ".py"),
        ("javascript", "console.log(__filename)", ".js"),
        ("typescript", "enum E { A }; console.log(__filename as string)", ".ts"),
        ("bash", "ln -s $0 link; [[ -f link ]] && echo $0", ".sh"),
        ("shell", "echo $0", ".sh"),
    ] {
        assert!(is_supported_language(language));
        let file = printed(language, code, ExecuteOptions::default()).await;
        let file = Path::new(file.trim());
        assert!(file.to_str().unwrap().ends_with(ending) && !file.parent().unwrap().exists());
    }
    let detected = ["def f(): pass", "let n: number = 1", "1 + 1"].map(detect_language);
    assert_eq!(detected, ["python", "typescript", "javascript"]);
}

#[tokio::test]
async fn the_folder_goes_whatever_was_done_to_it() {
    let code =
        "pwd; mkdir -p $(printf 'd/%.0s' {1..1500}); mkdir -m 0 shut; chmod 0 d/d d .; sleep 99";
    let options = ExecuteOptions::default().timeout(Duration::from_secs(4));
    let result = execute_code("bash", code, options).await;
    assert!(result.timed_out && result.exit_code == 124, "{result:?}");
    assert!(result.stdout.starts_with('/') && !Path::new(result.stdout.trim()).exists());
}

#[tokio::test]
async fn a_given_folder_is_written_and_kept_and_a_dropped_call_cleans_up() {
    let folder = tempfile::tempdir().unwrap();
    let (note, cwd) = (folder.path().join("note"), folder.path());
    let code = "printf %s $0 > part; mv part note; sleep 99";
    let noted = async {
        while !note.exists() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::select! {
        result = execute_code("bash", code, ExecuteOptions::default().cwd(cwd)) => panic!("{result:?}"),
        () = noted => {}
    }
    assert!(!Path::new(&std::fs::read_to_string(note).unwrap()).parent().unwrap().exists());
}

#[tokio::test]
async fn secrets_are_never_inherited() {
    // The variables have to be set before the process starts.
    if std::env::var_os("DATABASE_URL").is_none_or(|url| url != "canary") {
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        again.envs(
            ["DATABASE_URL", "my_Api_key", "A_TOKEN", "Secrets", "xpassword"]
                .map(|name| (name, "canary")),
        );
        let output = again.arg("secrets_are_never").output().unwrap();
        return assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    }
    let code = "import os; print(*sorted(k for k, v in os.environ.items() if v == 'canary'))";
    for (inherit_env, wanted) in [(false, "EXTRA_KEY\n"), (true, "DATABASE_URL EXTRA_KEY\n")] {
        let options = ExecuteOptions::default().env("EXTRA_KEY", "canary").inherit_env(inherit_env);
        assert_eq!(printed("python", code, options).await, wanted);
    }
}

#[tokio::test]
async fn output_is_capped_and_failures_to_start_are_errors() {
    let options = ExecuteOptions::default().max_output_chars(100);
    let stdout = printed("python", "print('é' * 10**6); print('END')", options).await;
    assert!(stdout.chars().count() < 300 && stdout.ends_with("END\n"), "{stdout}");

    let unknown = execute_code("ruby", "", ExecuteOptions::default()).await;
    assert!(unknown.error.unwrap().contains("not supported"));
    let pool = SubprocessPool::new(Language::Python, Settings::default().program("python0"));
    let missing = execute_code("python", "", ExecuteOptions::default().pool(pool)).await;
    assert!(missing.exit_code == 127 && missing.error.unwrap().contains("install it"));
    let cwd = "/no/such/folder";
    let nowhere = execute_code("shell", "", ExecuteOptions::default().cwd(cwd)).await;
    assert!(nowhere.error.unwrap().contains("/no/such/folder"));
}
