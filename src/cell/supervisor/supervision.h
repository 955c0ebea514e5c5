/* What the two supervisors of `run` share. The front (front.c) is the caller's child; the keeper
 * (keeper.c) is the front's child and the job's parent. All that the keeper knows is in the
 * record or in shared memory, so the front can carry on from any point. */
#pragma once

#include "cell/accounting/report.h"
#include "cell/steps/step.h"
#include "config/config.h"
#include "linux/event.h"

enum phase {
    PHASE_PREPARING,
    PHASE_RUNNING,
    PHASE_ENDING,
    PHASE_DONE
};

struct shared_run {
    _Atomic enum phase phase;
    _Atomic unsigned pulse; /* goes up whenever the keeper wakes */
    struct child job;
    int64_t started; /* 0 if the job never did */
    _Atomic int64_t deadline;
    int interrupt;        /* the signal that cancelled the run before the job started */
    struct error failure; /* why the job did not start, if a supervisor lived to see it */
    bool judged;
    struct report report;

    /* Signals for the job: the front adds, and the job's parent delivers. */
    int signals[64];
    _Atomic unsigned signals_added;
    _Atomic unsigned signals_delivered;
};

struct supervision {
    struct cell *cell;
    const struct config *config;
    bool can_wait; /* as in the request */
    void (*announce_ending)(const struct cell *cell, enum cell_ending ending); /* likewise */
    struct shared_run *shared;
    struct step job;
    struct duty duty;
    bool is_keeper;
    bool job_is_estranged; /* its parent is a keeper that would not die, so no SIGCHLD comes */
    int report_fd;
    int line; /* to the other supervisor: a byte wakes it, and its end shows its death */
};

void supervision_wake_other(const struct supervision *supervision);
/* Takes the wake-ups off the line. Returns false once the other supervisor is gone. */
bool supervision_listen(struct supervision *supervision);
/* Sends the waiting signals to the job. Before it has started, a fatal one cancels the run. */
void supervision_deliver_signals(struct supervision *supervision);

/* As step_let_go_of_pipes. An epilog needs the output. */
void supervision_let_go_of_pipes(const struct supervision *supervision);

/* Logs and keeps the current error, which keeps the job from starting. */
void supervision_fail(const struct supervision *supervision);
/* From wherever the run stands: waits for the job, tears the cell down and writes the report. */
void supervision_conclude(struct supervision *supervision);

_Noreturn void keeper_main(struct supervision *supervision, int signal_fd);
