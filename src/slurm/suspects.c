#include "slurm/suspects.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "linux/machine.h"

#include <inttypes.h>
#include <unistd.h>

static char *path_of(const struct config *config)
{
    return text_format("%s/.steps-%s", config->state_dir, config->node);
}

static char *make_heading(void)
{
    return text_format("version=1\nboot=%s\n", machine_boot_id() ? machine_boot_id() : "");
}

struct strings suspects_read(const struct config *config)
{
    AUTO_FREE char *path = path_of(config);
    AUTO_FREE char *text = file_read(path);
    AUTO_FREE char *heading = make_heading();
    const char *lines = text ? text_after(text, heading) : NULL;

    return strings_split(lines ? lines : "", "\n");
}

void suspects_write(const struct config *config, const struct strings *suspects)
{
    AUTO_FREE char *path = path_of(config);
    AUTO_FREE char *heading = make_heading();
    AUTO_FREE char *lines = strings_join(suspects, "\n");
    AUTO_FREE char *text = text_format("%s%s\n", heading, lines);

    /* An old list could have a step that has been at work since. */
    if (!suspects->count || file_replace(path, text) < 0)
        unlink(path);
}

static char *key_of(struct process_ref process, int64_t pulse)
{
    return text_format("%" PRId64 " %" PRId64 " %" PRId64, process.pid, process.start, pulse);
}

struct suspect suspects_find(const struct strings *suspects, struct process_ref process,
                             int64_t pulse)
{
    AUTO_FREE char *key = key_of(process, pulse);
    const char *value = items_text(suspects, key, NULL);
    struct suspect suspect = {process, pulse, clock_now()};
    char *rest = NULL;

    if (value) {
        suspect.since = number_read(value, &rest);
        suspect.is_documented = number_read(rest, NULL);
    }
    return suspect;
}

void suspects_add(struct strings *suspects, const struct suspect *suspect)
{
    AUTO_FREE char *key = key_of(suspect->process, suspect->pulse);

    strings_add(suspects,
                text_format("%s=%" PRId64 " %d", key, suspect->since, suspect->is_documented));
}
