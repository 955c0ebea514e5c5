/* Slurm's commands, on the queue. Each takes the words after its name, and returns its exit status,
 * or -1 and an error. */
#pragma once

/* The release whose behaviour they follow. */
#define SLURM_RELEASE "22.05.8"
#define PARTITION "main"

int sbatch(char **words);
int srun(char **words);
int squeue(char **words);
int sacct(char **words);
int scancel(char **words);
int sinfo(char **words);
int scontrol(char **words);
int sacctmgr(char **words);
