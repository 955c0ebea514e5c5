# shellcheck shell=sh
# Last, so that real Slurm's commands win where they are installed.
if [ -d /usr/libexec/jobcell/slurm-compat ]; then
    PATH=$PATH:/usr/libexec/jobcell/slurm-compat
fi
