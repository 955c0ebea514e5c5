jobcell-pmix(1)

# NAME

jobcell-pmix - start a step's tasks with a PMIx server

# DESCRIPTION

The queue's *srun --mpi=pmix* runs this program in the job's cell. It is not for
use by hand.

# SEE ALSO

*jobcell-queue*(1)
