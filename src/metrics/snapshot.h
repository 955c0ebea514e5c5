/* This node's cells and what they are using, kept up to date from outside. It takes no lock and
 * writes nothing, so no cell ever waits for it. */
#pragma once

#include "config/config.h"
#include "resource/cgroup/meter.h"

struct subject {
    char *entry; /* its name in the state folder */
    struct cell *cell;
    enum cell_state state;
    struct meter meter;
    bool is_metered;
    struct usage usage; /* the latest of each figure */
    struct usage fresh; /* those that the last look brought */
    struct usage rates; /* each second, of those that add up */
    int64_t read_at[FIGURE_COUNT];
    bool is_posted; /* to InfluxDB, as a job that has ended */
                    /* For samples.c. */
    int samples_fd;
    int64_t last_stored;
    struct usage unstored;
};

struct snapshot {
    const struct config *config;
    const char *only;     /* a cell's id, or NULL for all */
    int64_t thrift;       /* a probe rests this many times as long as it has worked */
    bool is_for_one_user; /* and has only the cells of */
    int64_t uid;
    struct subject *subjects; /* sorted by entry */
    size_t count;
};

#define EACH_SUBJECT(each, snapshot)                                                               \
    for (struct subject * (each) = (snapshot)->subjects;                                           \
         (snapshot)->count && (each) < (snapshot)->subjects + (snapshot)->count; (each)++)

/* Waits for the slow probes until the deadline; a later look collects those that are late. A
 * process may have one snapshot. */
int snapshot_look(struct snapshot *snapshot, int64_t deadline);
/* For rates, which take two looks. It does not wait if there is no cell. */
int snapshot_look_twice(struct snapshot *snapshot, int64_t interval);
void snapshot_free(struct snapshot *snapshot);

struct tally {
    int cells[CELL_HELD + 1]; /* in each state */
    int64_t undeleted;        /* bytes */
    int hung;                 /* among the live ones */
    int64_t held;
    int64_t expendable;
    int64_t gpus;
};

struct tally snapshot_tally(const struct snapshot *snapshot);

#define AUTO_SNAPSHOT __attribute__((cleanup(snapshot_free)))
