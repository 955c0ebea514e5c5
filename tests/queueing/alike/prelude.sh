#!/bin/bash
# What each case of the differential suite may use.

# batch [SBATCH OPTION...] <<'END': runs a bash script, and prints its output and its exit status.
batch() {
    { echo '#!/bin/bash' && cat; } >job.sh
    sbatch --wait --output=job.out "$@" job.sh >/dev/null
    local status=$?
    # On a busy machine, Slurm has not always heard of one step's end when the next is asked for.
    sed '/^srun: Job .* step creation .*disabled/d; /^srun: Step created for /d' job.out
    echo "job status $status"
}

# await_state ID STATE...: until the job is in one of these.
await_state() {
    until [[ " ${*:2} " == *" $(squeue -h -t all -j "$1" -o %T | sort -u) "* ]]; do sleep 0.1; done
}

# await_end ID: until nothing of the job or array is left.
await_end() {
    while [[ $(squeue -h -j "$1") ]]; do sleep 0.1; done
}

await_file() {
    until [[ -e $1 ]]; do sleep 0.05; done
}

# await_reason ID REASON: until the job waits for this.
await_reason() {
    until [[ $(squeue -h -r -j "$1" -o %r) == "$2" ]]; do sleep 0.1; done
}

# submit SBATCH OPTION...: prints the id.
submit() {
    sbatch --parsable --output=/dev/null "$@"
}
