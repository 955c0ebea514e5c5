#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"
#include "queue/compat/views/fields.h"
#include "queue/model/array.h"

#include <stdio.h>

#define FLAGS "oneliner,o details,d quiet,Q"

struct showing {
    const char *line_break;
    int count;
};

static void show_job(const struct strings *job, void *context)
{
    /* Slurm's name for each, and sacct's. */
    static const char *const lines[][2] = {
        {"JobId", "JobIDRaw"},      {"JobName", "JobName"},      {"UserId", "User"},
        {"Account", "Account"},     {"JobState", "State"},       {"Reason", "Reason"},
        {"ExitCode", "ExitCode"},   {"RunTime", "Elapsed"},      {"TimeLimit", "Timelimit"},
        {"SubmitTime", "Submit"},   {"StartTime", "Start"},      {"EndTime", "End"},
        {"Partition", "Partition"}, {"NodeList", "NodeList"},    {"NumNodes", "NNodes"},
        {"NumCPUs", "NCPUS"},       {"MinMemoryNode", "ReqMem"}, {"WorkDir", "WorkDir"},
    };
    struct showing *showing = context;
    AUTO_FREE char *output = job_file(job, "output");
    AUTO_FREE char *error = job_file(job, flags_has(job, "error") ? "error" : "output");

    showing->count++;
    for (size_t i = 0; i < LENGTH(lines); i++) {
        AUTO_FREE char *value = field_value(field_by_name(lines[i][1]), job);

        printf("%s=%s%s", lines[i][0], value, i % 2 ? showing->line_break : " ");
    }
    print_line("Restarts=%s StdErr=%s StdOut=%s", items_text(job, "restarts", ""),
               error ? error : "", output ? output : "");
}

static int show(const char *what, const char *name, bool one_line)
{
    AUTO_STRINGS struct strings node = {0};
    struct showing showing = {one_line ? " " : "\n   "};

    if (text_has_word("job jobs jobid", " ", what)) {
        if (client_each_job(name, name, show_job, &showing) < 0)
            return -1;
        return name && !showing.count ? fail("Invalid job id specified") : 0;
    }
    if (!text_has_word("config hostname hostnames", " ", what))
        return fail("cannot honour `show %s`: there are job, config and hostnames", what);
    if (client_ask("node", NULL, NULL, &node) < 0)
        return -1;
    if (!text_equal(what, "config"))
        print_line("%s", name ? name : items_text(&node, "node", ""));
    else
        printf("ClusterName             = jobcell\nMaxArraySize            = %d\nMinJobAge         "
               "      = 2592000 sec\n"
               "SLURM_VERSION           = " SLURM_RELEASE "\n",
               MOST_TASKS);
    return 0;
}

static int scontrol(char **words)
{
    AUTO_STRINGS struct strings flags = {0};
    AUTO_STRINGS struct strings operands = {0};
    AUTO_STRINGS struct strings details = {0};

    if (flags_parse(FLAGS, words, false, &flags, &operands) < 0)
        return -1;

    const char *verb = operands.count > 1 ? operands.items[0] : "";

    if (text_equal(verb, "show"))
        return show(operands.items[1], operands.count > 2 ? operands.items[2] : NULL,
                    flags_has(&flags, "oneliner"));
    if (!*verb || !text_has_word("requeue hold release", " ", verb))
        return fail("cannot honour that: there are show, requeue, hold and release");
    items_add_number(&details, "release", text_equal(verb, "release"));
    for (size_t i = 1; i < operands.count; i++) {
        AUTO_STRINGS struct strings jobs = strings_split(operands.items[i], ",");

        STRINGS_EACH (job, &jobs)
            if (client_ask(text_equal(verb, "requeue") ? verb : "hold", job, &details, NULL) < 0)
                return -1;
    }
    return 0;
}

const struct slurm_command scontrol_command = {"scontrol", "show|hold|release|requeue ...", FLAGS,
                                               scontrol};
