//! `coeface completions` and `coeface manual`.

use std::io::{self, Write};
use std::process::ExitCode;

use clap_mangen::Man;

/// Write a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:\n  coeface completions bash > coeface.bash")]
pub struct Completions {
    shell: clap_complete::Shell,
}

/// Write the man page
#[derive(clap::Args)]
#[command(after_help = "Example:\n  coeface manual > coeface.1")]
pub struct Manual {}

fn emit(text: &[u8]) -> anyhow::Result<ExitCode> {
    io::stdout().write_all(text)?;
    Ok(ExitCode::SUCCESS)
}

pub fn completions(arguments: Completions, mut command: clap::Command) -> anyhow::Result<ExitCode> {
    // The generator would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "coeface", &mut script);
    emit(&script)
}

/// Appends a section for each command below `parent`, so that one page covers them all.
fn add_sections(parent: &clap::Command, page: &mut Vec<u8>) -> io::Result<()> {
    for command in parent.get_subcommands() {
        let (man, mut section) = (Man::new(command.clone()), Vec::new());
        man.render_synopsis_section(&mut section)?;
        man.render_description_section(&mut section)?;
        man.render_options_section(&mut section)?;
        let title = command.get_bin_name().unwrap_or_default().to_uppercase();
        let section = String::from_utf8_lossy(&section).replace("\n.SH ", "\n.SS ");
        let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        write!(page, ".SH \"{title}\"\n{section}.PP\n.nf\n{examples}\n.fi\n")?;
        add_sections(command, page)?;
    }
    Ok(())
}

pub fn manual(command: clap::Command) -> anyhow::Result<ExitCode> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let (man, mut page) = (Man::new(command.clone()), Vec::new());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_extra_section(&mut page)?;
    add_sections(&command, &mut page)?;
    emit(&page)
}
