#include "queue/daemon/settings.h"

#include "base/log.h"
#include "base/memory.h"
#include "queue/daemon/daemon.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

enum {
    SAVING_SECONDS = 2
};

static char *stamp_of(const struct config *config)
{
    AUTO_STRINGS struct strings parts = {0};
    struct stat status;

    STRINGS_EACH (path, &config->files)
        if (stat(path, &status) == 0)
            strings_add(&parts,
                        text_format("%lld %lld %lld.%ld", (long long)status.st_ino,
                                    (long long)status.st_size, (long long)status.st_ctim.tv_sec,
                                    status.st_ctim.tv_nsec));
    return strings_join(&parts, ",");
}

/* An editor empties a file before it writes it, and an empty config has no limits. */
static bool is_being_saved(const struct config *config)
{
    struct stat status;

    STRINGS_EACH (path, &config->files)
        if (stat(path, &status) == 0 && status.st_size == 0 &&
            llabs(time(NULL) - status.st_ctime) <= SAVING_SECONDS)
            return true;
    return false;
}

static void free_config(struct config **config)
{
    if (*config)
        config_free(*config);
    free_pointer(config);
}

static int load(const struct config *old, const char *stamp, struct config *new)
{
    if (config_load_for_scheduler(new, old->node, &(struct site){0}, SCRUTINY_KEEP) < 0)
        return -1;

    AUTO_FREE char *stamp_after = stamp_of(old);

    if (!text_equal(stamp, stamp_after))
        return fail("the config changed while it was being read");
    if (new->is_last_good)
        return fail("%s", new->complaints.items[0]);
    if (!text_equal(new->state_dir, old->state_dir) || !text_equal(new->data_dir, old->data_dir))
        return fail("a new StateDir or DataDir needs a restart of the daemon");
    return 0;
}

/* `stamp` is from before, so that a change in between is not missed. */
static int replace(struct daemon *daemon, const char *stamp)
{
    struct settings *settings = &daemon->settings;
    __attribute__((cleanup(free_config))) struct config *new = memory_zeroed(sizeof *new);

    text_replace(&settings->stamp, text_copy(stamp));
    if (load(daemon->config, stamp, new) < 0)
        return fail_advising("the settings from before stay in force");
    daemon->gpus.is_current &= strings_equal(&new->assignments, &daemon->config->assignments);
    free_config(&settings->latest);
    daemon->config = settings->latest = TAKE(new);
    daemon->has_news = true;
    return 0;
}

int settings_reload(struct daemon *daemon)
{
    AUTO_FREE char *stamp = stamp_of(daemon->config);

    return replace(daemon, stamp);
}

void settings_review(struct daemon *daemon)
{
    struct settings *settings = &daemon->settings;
    AUTO_FREE char *stamp = stamp_of(daemon->config);
    bool has_changed = !text_equal(stamp, settings->stamp);
    bool is_wanted = has_changed || settings->is_due;

    settings->is_due = false;
    if (is_wanted && !is_being_saved(daemon->config) && replace(daemon, stamp) < 0 && has_changed)
        log_error();
}

void settings_free_latest(struct settings *settings)
{
    free_config(&settings->latest);
    free_pointer(&settings->stamp);
}
