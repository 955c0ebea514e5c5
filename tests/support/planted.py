"""A jobcell with a bug planted in it, for showing that a harness would catch one."""

import shlex
import subprocess

from .sandbox import BUILD, SOURCE


def plant(folder, source, right, wrong):
    """Returns the program, which is in `folder`."""
    text = (SOURCE / source).read_text()
    assert right in text
    changed = folder / (SOURCE / source).name
    changed.write_text(text.replace(right, wrong))
    return build_with(changed)


def build_with(changed):
    """Links a jobcell from the build's objects, with this file in place of its namesake."""
    commands = subprocess.check_output(["ninja", "-t", "commands", "jobcell"], cwd=BUILD, text=True)
    *steps, link = map(shlex.split, commands.splitlines())
    [step] = [words for words in steps if "-c" in words and words[-1].endswith(f"/{changed.name}")]
    replacement, program = changed.with_suffix(".o"), changed.with_name("planted")
    compiler = step[:step.index("-MD")]
    subprocess.run([*compiler, "-w", "-o", replacement, "-c", changed], cwd=BUILD, check=True)
    # An object that comes first keeps the linker from taking the library's.
    output = link.index("-o") + 1
    link[output:output + 1] = [program, replacement]
    subprocess.run(link, cwd=BUILD, check=True)
    return program
