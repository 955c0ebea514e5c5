/* What the queue's daemon runs for a user who asks for their jobs' figures: see disclosure.h. */
#include "base/clock.h"
#include "base/items.h"
#include "base/memory.h"
#include "job/attachment.h"
#include "job/start.h"
#include "linux/event.h"
#include "metrics/commands/commands.h"
#include "metrics/disclosure.h"
#include "metrics/past.h"
#include "metrics/samples.h"
#include "queue/wire.h"
#include "record/format.h"

#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

/* So that a user who does not read keeps no process of root's. */
#define PATIENCE_SECONDS 120
#define LONGEST_INTERVAL MINUTE

struct disclosing {
    const struct config *config;
    int64_t uid;
    int64_t most;
    int64_t count;
};

static bool is_theirs(const struct disclosing *disclosing, const struct cell *cell)
{
    return cell->user.uid == disclosing->uid && job_was_started_in(cell);
}

static int disclose_live(const struct disclosing *disclosing, int64_t interval)
{
    AUTO_SNAPSHOT struct snapshot snapshot = {disclosing->config, .is_for_one_user = true,
                                              .uid = disclosing->uid};

    if (snapshot_look_twice(&snapshot, MIN(MAX(interval, SECOND / 10), LONGEST_INTERVAL)) < 0)
        return -1;
    EACH_SUBJECT (subject, &snapshot)
        if (subject->state == CELL_LIVE && is_theirs(disclosing, subject->cell))
            disclosure_write(
                &(struct disclosed){subject->cell, NULL, subject->usage, subject->rates});
    return 0;
}

static bool disclose_past(struct cell *cell, void *context)
{
    struct disclosing *disclosing = context;

    if (!is_theirs(disclosing, cell))
        return true;

    AUTO_SAMPLES struct samples samples = samples_load(disclosing->config->data_dir, cell);

    disclosure_write(
        &(struct disclosed){cell, NULL, samples_total(&samples, cell), usage_unknown()});
    return ++disclosing->count != disclosing->most && !ferror(stdout);
}

static void disclose_cell(struct cell *cell, const char *state, void *context)
{
    const struct disclosing *disclosing = context;
    AUTO_FREE char *samples = samples_read(disclosing->config->data_dir, cell);
    AUTO_FREE char *word = text_copy_or_null(state);

    disclosure_write(&(struct disclosed){cell, word, usage_unknown(), usage_unknown(), samples});
}

static int answer(const struct config *config, const struct strings *order)
{
    struct disclosing disclosing = {config, items_number(order, "uid", -1),
                                    items_number(order, "most", 0)};
    const char *subject = items_text(order, "subject", "");
    const char *name = items_text(order, "cell", "");
    AUTO_CELL struct cell *named = cell_new();

    if (disclosing.uid < 0)
        return fail("the inquiry names no user");
    if (text_equal(subject, DISCLOSE_LIVE))
        return disclose_live(&disclosing, items_number(order, "interval", SECOND));
    if (text_equal(subject, DISCLOSE_HISTORY))
        return past_each(config, disclose_past, &disclosing);
    /* It becomes part of a path. */
    if (format_parse_name(name, named) < 0 && config_check_name(name) < 0)
        return -1;
    return past_find(config, name, disclosing.uid, disclose_cell, &disclosing);
}

static int disclose(const struct invocation *invocation)
{
    AUTO_STRINGS struct strings order = {0};

    alarm(PATIENCE_SECONDS);
    if (!attachment_is(DISCLOSURE_FD) || spec_receive_items(STDIN_FILENO, &order) < 0) {
        error_set(0, "this command is for the queue's daemon");
        return command_fail(EXIT_USAGE);
    }

    AUTO_CLOSE int own_errors = dup(STDERR_FILENO);

    /* Root writes to no file of a user's choice, and says nothing to them of other cells. */
    if (attachment_take(DISCLOSURE_FD, true) < 0 || dup2(own_errors, STDERR_FILENO) < 0 ||
        fcntl(STDOUT_FILENO, F_GETPIPE_SZ) < 0)
        return EXIT_NOT_DONE;
    disclosure_end(answer(&invocation->config, &order) < 0 ? error_text() : NULL);
    return EXIT_DONE;
}

const struct command disclose_command = {
    .name = "disclose",
    .synopsis = "",
    .summary = "Give a user their jobs' figures; not for use by hand",
    .load_config = config_load,
    .bears_bad_config = true,
    .main = disclose,
};
