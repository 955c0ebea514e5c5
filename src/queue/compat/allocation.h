/* The options that sbatch and srun share: what a job asks for. */
#pragma once

#include "job/spec.h"
#include "queue/compat/shape.h"

/* Those from `account` on only label a job, or tune what one machine has no choice in. */
#define ALLOCATION_FLAGS                                                                           \
    "job-name,J= nodes,N= ntasks,n= ntasks-per-node= tasks-per-node= cpus-per-task,c= mem= "       \
    "mem-per-cpu= mem-per-gpu= cpus-per-gpu= gpus,G= gres= "                                       \
    "gpus-per-node= gpus-per-task= tmp= time,t= exclusive? output,o= error,e= input,i= "           \
    "open-mode= chdir,D= export= dependency,d= signal= hold,H "                                    \
    "kill-on-invalid-dep= scratch= shm= stage-in= stage-out= quiet,Q "                             \
    "account,A= partition,p= comment= qos,q= wckey= mail-type= mail-user= nice? hint= "            \
    "distribution,m= mem-bind= time-min= verbose,v "

/* Fills in a spec that client_begin_spec has made. */
int allocation_describe(const struct strings *flags, struct spec *spec);
/* What the options ask for on this machine, for a job or for a step. */
int allocation_shape(const struct strings *flags, struct shape *shape);
/* How many tasks, or -1. */
int64_t allocation_tasks(const struct strings *flags, int64_t otherwise);
/* Applies --export to an environment. */
void allocation_export(const struct strings *flags, struct strings *environment);
