/* A month on a lab's server with eight GPUs and eight users, under the real policy and under plain
 * first come, first served. It prints the table of docs/scheduling.md. */
#include "base/clock.h"
#include "base/units.h"

#include "simulation.h"
#include "support.h"

#include <stdio.h>
#include <sys/param.h>

#define MONTH (30 * DAY)
#define GPU_COUNT 8
#define SWEEPERS 2

enum rules {
    FIRST_COME,
    NO_CONFIG,
    LIMITED, /* to 4 GPUs for each user */
    LIMITED_WITH_PREEMPTIBLE_SWEEPS,
    RULES
};

struct result {
    double busy;        /* the part of the month's GPU time that went to runs which were finished */
    int64_t usual_wait; /* the median, of the jobs that are in no sweep */
    int64_t longest_wait;  /* of those */
    int64_t longest_sweep; /* from its submission until its last task has started */
};

static int64_t between(int64_t least, int64_t most)
{
    return least + (int64_t)random_below((size_t)(most - least + 1));
}

/* Users ask for up to twice the time that a job takes. */
static struct simulated_job job_of(int64_t now, int64_t gpus, int64_t duration)
{
    const struct amounts share = {{4 * gpus, 32 * GIB * gpus, gpus}};

    return (struct simulated_job){
        {.share = share, .span = duration + between(0, duration)}, duration, now};
}

/* Two users submit a sweep every six days or so. The others try things out, and train. */
static void submit_month(struct simulation *simulation, bool sweeps_are_preemptible)
{
    for (int64_t now = HOUR; now < MONTH; now += HOUR) {
        for (int64_t uid = 0; uid < SWEEPERS; uid++) {
            int64_t tasks = random_one_in(144) ? between(100, 200) : 0;

            while (tasks-- > 0 && simulation->last_id < MOST_SIMULATED_JOBS * 2 / 3) {
                struct simulated_job job = job_of(now, 1, between(20 * MINUTE, 2 * HOUR));

                job.candidate.is_preemptible = sweeps_are_preemptible;
                simulation_add(simulation, uid, job);
            }
        }
        for (int64_t uid = SWEEPERS; uid < MOST_USERS; uid++) {
            if (random_one_in(12))
                simulation_add(simulation, uid, job_of(now, 1, between(5 * MINUTE, HOUR)));
            if (random_one_in(60)) {
                int64_t gpus = INT64_C(1) << between(0, 2);

                simulation_add(simulation, uid, job_of(now, gpus, between(4 * HOUR, 30 * HOUR)));
            }
        }
    }
}

static int compare_times(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static struct result judge(const struct simulation *simulation)
{
    AUTO_FREE int64_t *waits = memory_zeroed(MOST_SIMULATED_JOBS * sizeof *waits);
    struct result result = {0};
    size_t count = 0;

    EACH_JOB (job, simulation) {
        int64_t wait = job->start - job->submitted;
        int64_t in_month = MAX(MIN(job->end, MONTH) - job->start, 0);

        assert_true(job->has_started);
        result.busy += (double)(in_month * job->share.of[GPUS]) / (double)(GPU_COUNT * MONTH);
        if (job->candidate.uid < SWEEPERS)
            result.longest_sweep = MAX(result.longest_sweep, wait);
        else
            waits[count++] = wait;
    }
    qsort(waits, count, sizeof *waits, compare_times);
    result.usual_wait = waits[count / 2];
    result.longest_wait = waits[count - 1];
    return result;
}

static struct result live_month(enum rules rules)
{
    AUTO_FREE struct simulation *simulation = memory_zeroed(sizeof *simulation);

    simulation->capacity = (struct amounts){{64, 512 * GIB, GPU_COUNT}};
    simulation->user_count = MOST_USERS;
    simulation->is_first_come_first_served = rules == FIRST_COME;
    if (rules >= LIMITED)
        simulation->limits =
            (struct user_limits){true, INT64_MAX, {{INT64_MAX, INT64_MAX, 4, INT64_MAX}}};
    random_restart(NULL);
    submit_month(simulation, rules == LIMITED_WITH_PREEMPTIBLE_SWEEPS);
    while (simulation_step(simulation))
        continue;
    return judge(simulation);
}

TEST(nobody_starves_in_a_month_and_the_gpus_are_as_busy_as_in_plain_order)
{
    static const char *const names[RULES] = {"first come, first served", "no config",
                                             "`MaxTRESPerUser=gres/gpu=4`",
                                             "the same, with preemptible sweeps"};
    struct result results[RULES];

    for (enum rules rules = 0; rules < RULES; rules++) {
        const struct result result = results[rules] = live_month(rules);

        printf("| %s | %.0f%% | %.1f h | %.0f h | %.0f h |\n", names[rules], 100 * result.busy,
               (double)result.usual_wait / HOUR, (double)result.longest_wait / HOUR,
               (double)result.longest_sweep / HOUR);
        check(rules == FIRST_COME || result.longest_wait < 7 * DAY, "%s", names[rules]);
    }
    assert_true(results[NO_CONFIG].busy > results[FIRST_COME].busy - 0.02);
    assert_true(results[NO_CONFIG].usual_wait <= results[FIRST_COME].usual_wait);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(nobody_starves_in_a_month_and_the_gpus_are_as_busy_as_in_plain_order),
    };

    return RUN(tests);
}
