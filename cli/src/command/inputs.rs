//! The input files of `write`, which it reads twice if it must infer a schema.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::input::Input;

/// Opens one file at a time, since a folder may hold more than a process can have open.
pub struct Inputs {
    /// Each path, with a temporary copy if it is a pipe that must be read again.
    files: Vec<(PathBuf, Option<Input>)>,
}

impl Inputs {
    pub fn new(paths: Vec<PathBuf>) -> Self {
        Self { files: paths.into_iter().map(|path| (path, None)).collect() }
    }

    /// Copies each pipe to a temporary file, so that [`Self::open`] can be called again.
    pub fn allow_rereading(&mut self) -> Result<()> {
        for (path, copy) in &mut self.files {
            if path.as_os_str() == "-" || !path.is_file() {
                let input = Input::open(path)?.with_progress(false);
                let name = input.name.clone();
                *copy = Some(input.seekable(&[]).context(name)?);
            }
        }
        Ok(())
    }

    /// What an error that concerns all files calls them.
    pub fn name(&self) -> String {
        match &self.files[..] {
            [(_, Some(copy))] => copy.name.clone(),
            [(path, None)] => path.display().to_string(),
            _ => "the inputs".to_owned(),
        }
    }

    /// Opens each file in turn and passes it to `start`. Gives its name and the result.
    pub fn open<T, F: Fn(Input) -> Result<T>>(
        &self,
        start: F,
    ) -> impl Iterator<Item = Result<(String, T)>> + use<T, F> {
        let files =
            self.files.iter().map(|(path, copy)| (path.clone(), copy.as_ref().map(Input::reopen)));
        files.collect::<Vec<_>>().into_iter().map(move |(path, copy)| {
            let input = copy.unwrap_or_else(|| Input::open(&path))?.with_progress(false);
            let name = input.name.clone();
            let started = start(input).with_context(|| name.clone())?;
            Ok((name, started))
        })
    }
}

/// Calls `read` on each of the `opened` files, and adds the file's name to an error.
pub fn for_each<T>(
    mut opened: impl Iterator<Item = Result<(String, T)>>,
    mut read: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    opened.try_for_each(|file| file.and_then(|(name, file)| read(file).context(name)))
}

/// `files`, of which the first has been opened, so that a bad one fails before anything is written.
pub fn with_first_opened<T>(
    mut files: impl Iterator<Item = Result<T>>,
) -> Result<impl Iterator<Item = Result<T>>> {
    Ok(files.next().transpose()?.map(Ok).into_iter().chain(files))
}
