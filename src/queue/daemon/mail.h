/* Writes the mail of --mail-type into the outbox, with Slurm's subjects and variables. All of this
 * is within a transaction, and the caller saves the job. */
#pragma once

#include "queue/model/job.h"
#include "queue/model/mail_type.h"

/* Whether MailProg can be given an address: it must not pass for an option, a file or a command. */
bool mail_is_address(const char *text);

/* If the job has asked for that, and has not had it in this run. */
void mail_tell(struct job *job, enum mail_type type);
/* For a job that has just started. */
void mail_tell_start(struct job *job);
/* For one that has just ended, and has been saved. */
void mail_tell_end(struct job *job, bool is_last_of_its_array);
