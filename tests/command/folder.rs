//! A folder with a small survey in it, in which the command runs.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const ROWS: usize = 60;

pub struct Folder(TempDir);

/// `height` is missing in every tenth row from the first, and `site` from the sixth.
pub fn survey() -> String {
    let row = |row: usize| {
        let size = (row as f64).sin();
        let height =
            if row.is_multiple_of(10) { String::new() } else { format!("{:.1}", 170.0 + 9.0 * size) };
        let site = if row % 10 == 5 { "" } else { ["bay", "cape", "reef"][row % 3] };
        format!(
            "P{row},{height},{:.0},{site}\n",
            70_000.0 + 8_000.0 * size + 300.0 * (7.0 * row as f64).cos()
        )
    };
    (0..ROWS).map(row).fold("id,height,mass,site\n".into(), |text, line| text + &line)
}

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("survey.csv", survey());
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Of a file with commas and no quotes.
    pub fn column(&self, file: &str, name: &str) -> Vec<String> {
        let text = self.read(file);
        let place = text.lines().next().unwrap().split(',').position(|own| own == name).unwrap();
        text.lines().skip(1).map(|line| line.split(',').nth(place).unwrap().into()).collect()
    }

    pub fn report(&self, out: &str) -> Value {
        serde_json::from_str(&self.read(&format!("{out}/report.json"))).unwrap()
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cibp"));
        command.current_dir(&self.0).args(words.split(' '));
        command
    }

    /// Gives what it said.
    #[track_caller]
    pub fn run(&self, words: &str) -> String {
        let output = self.command(words).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{words}: {said}");
        said
    }

    #[track_caller]
    pub fn refuses(&self, words: &str, cause: &str) {
        let output = self.command(words).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(matches!(output.status.code(), Some(1 | 2)) && said.contains(cause), "{words}: {said}");
    }
}
