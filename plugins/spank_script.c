#include "plugins/spank_script.h"

#include "base/file.h"
#include "base/items.h"
#include "base/memory.h"
#include "base/units.h"
#include "plugins/node.h"
#include "plugins/spank_options.h"
#include "slurm/protocol.h"
#include "slurm/shortcut.h"
#include "slurm/slurmd_options.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The shortest that getopt takes for it. A wrong guess only costs the job a step. */
#define OPTION_START "--stage-o"

void spank_script_look_ahead(void)
{
    AUTO_STRINGS struct strings words = command_line_of(getpid());

    unsetenv(STAGE_OUT_SEEN_VARIABLE);
    STRINGS_EACH (word, &words)
        if (text_after(word, OPTION_START))
            setenv(STAGE_OUT_SEEN_VARIABLE, "1", 1);
}

/* slurmstepd's copy, which is the user's file by now. Slurm takes none of over 512 MiB. */
static bool text_names_option(spank_t spank)
{
    int count = 0;
    char **words = NULL;

    if (spank_get_item(spank, S_JOB_ARGV, &count, &words) != ESPANK_SUCCESS || !count || !words[0])
        return false;

    AUTO_CLOSE int fd = open(words[0], O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    AUTO_FREE char *text = fd < 0 ? NULL : file_read_fd(fd, words[0], 512 * MIB, NULL);

    return text && strstr(text, OPTION_START);
}

struct script spank_script_examine(spank_t spank)
{
    AUTO_STRINGS struct strings variables = {0};

    spank_options_add_from_step(spank, PARTS_VARIABLE, &variables);
    spank_options_add_from_step(spank, STAGE_OUT_SEEN_VARIABLE, &variables);
    spank_options_add_from_step(spank, "SLURM_HET_SIZE", &variables);

    AUTO_FREE char *lines = text_format("\n%s", items_text(&variables, PARTS_VARIABLE, ""));
    bool is_heterogeneous = items_number(&variables, "SLURM_HET_SIZE", 1) > 1;

    return (struct script){
        .has_stage_out = spank_options_stage_out() || strstr(lines, "\nstage-out="),
        .has_other_parts =
            is_heterogeneous &&
            (items_text(&variables, STAGE_OUT_SEEN_VARIABLE, NULL) || text_names_option(spank)),
    };
}

bool spank_script_may_have_results(const struct script *script, uint32_t job)
{
    AUTO_FREE char *id = text_format("%u", job);
    AUTO_SHORTCUT struct shortcut shortcut = {0};

    return script->has_stage_out || script->has_other_parts ||
           !shortcut_find(node_name(), id, &shortcut) || shortcut.has_options;
}
