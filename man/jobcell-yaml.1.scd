jobcell-yaml(1)

# NAME

jobcell-yaml - turn Slurm's namespace.yaml into jobcell's settings

# SYNOPSIS

*jobcell-yaml* _FILE_ _NODE_ [*--lenient*]

# DESCRIPTION

Prints what _FILE_ says of _NODE_, as lines of *jobcell.conf*(5). The Slurm
plugins run it when the file has changed. To see the settings in force, use
*jobcell config --slurm*.

What jobcell cannot honour is named with its line, and the exit status is 2.
With *--lenient* it is left out instead.

# SEE ALSO

*jobcell*(1), *namespace.yaml*(5)
