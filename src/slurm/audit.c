/* `doctor --slurm`: what Slurm has leaked on this node, and which of its settings are risky. */
#include "base/json.h"
#include "base/units.h"
#include "command/describe.h"
#include "config/syntax.h"
#include "linux/machine.h"
#include "linux/mount.h"
#include "linux/trust.h"
#include "slurm/command.h"
#include "slurm/controller.h"
#include "slurm/leftovers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

struct settings {
    bool has_container;
    bool contains;
    bool tracks_by_cgroup;
};

static int read_setting(const struct strings *words, void *context)
{
    struct settings *settings = context;
    const char *key = words->items[0];
    const char *value = words->items[1];

    if (strcasecmp(key, "JobContainerType") == 0 || strcasecmp(key, "NamespaceType") == 0)
        settings->has_container = !strcasestr(value, "none");
    else if (strcasecmp(key, "PrologFlags") == 0)
        settings->contains = strcasestr(value, "contain") || strcasestr(value, "x11");
    else if (strcasecmp(key, "ProctrackType") == 0)
        settings->tracks_by_cgroup = strcasestr(value, "cgroup");
    return 0;
}

static void find_risks(const struct config *config, struct strings *risks)
{
    struct settings settings = {.tracks_by_cgroup = true};
    const char *base = config->base_path;

    if (syntax_read(slurm_conf_path(), read_setting, &settings) < 0) {
        strings_add(risks, text_format("slurm.conf was not checked: %s", error_text()));
    } else {
        if (!settings.has_container)
            strings_add(risks, text_copy("there is no JobContainerType, so unless a SPANK plugin "
                                         "does it, jobs share /tmp and /dev/shm"));
        if (!settings.contains)
            strings_add(
                risks,
                text_copy("PrologFlags lacks Contain, so ssh logins cannot be adopted into a job"));
        if (!settings.tracks_by_cgroup)
            strings_add(
                risks,
                text_copy(
                    "ProctrackType is not proctrack/cgroup, so a job's daemons can outlive it"));
    }
    if (*base != '/')
        return;
    if (mount_seems_remote(base) && !strstr(base, config->node) && !strstr(base, machine_name()))
        strings_add(risks,
                    text_format("BasePath %s is on a server and has neither %%n nor %%h in it, so "
                                "with job_container/tmpfs nodes may delete each other's jobs",
                                base));
    if (trust_folder(base) < 0 && error_code() != ENOENT)
        strings_add(risks, text_format("jobcell would refuse BasePath: %s", error_text()));
}

struct listing {
    struct json *json; /* NULL for text */
    int remaining;
    int fixable;
};

static void print_json(struct json *json, const struct leftover *leftover)
{
    json_open(json, NULL, '{');
    json_string(json, "kind", leftover_names[leftover->kind]);
    json_string(json, "job", leftover->job);
    json_string(json, "what", leftover->what);
    json_count(json, "bytes", leftover->bytes);
    json_open(json, "holders", '[');
    STRINGS_EACH (blocker, &leftover->blockers)
        json_string(json, NULL, blocker);
    json_close(json, ']');
    json_bool(json, "over", leftover->over);
    json_bool(json, "fixed", leftover->fixed);
    json_string(json, "error", leftover->failure);
    json_close(json, '}');
}

static void print_leftover(const struct leftover *leftover, void *context)
{
    struct listing *listing = context;
    const char *verdict = leftover->over ? "leaked" : "suspect";

    listing->remaining += !leftover->fixed;
    listing->fixable += leftover->over && !leftover->fixed && !leftover->failure;
    if (listing->json) {
        print_json(listing->json, leftover);
        return;
    }
    print_line("%-8s job %-8s %-11s%s%s%s", leftover->fixed ? "removed" : verdict,
               leftover->job ? leftover->job : "?", leftover_names[leftover->kind], leftover->what,
               leftover->bytes < 0 ? "" : ", ",
               leftover->bytes < 0 ? "" : size_format(leftover->bytes).text);
    STRINGS_EACH (blocker, &leftover->blockers)
        print_line("%33sheld by %s", "", blocker);
    if (leftover->failure)
        print_line("%33snot removed: %s", "", leftover->failure);
}

/* Under a wrong name, nothing would be found. */
static int check_node_name(const struct config *config)
{
    const struct controller controller = {slurm_conf_path(), config->scheduler_bin_dir};
    AUTO_STRINGS struct strings names = {0};

    if (getenv("JOBCELL_NODE") || controller_list_own_nodes(&controller, &names) < 0 ||
        strings_contain(&names, config->node))
        return 0;
    return fail("Slurm has no node %s; set JOBCELL_NODE to its name for this one%s%s", config->node,
                names.count ? ", such as " : "", names.count ? names.items[0] : "");
}

int doctor_slurm(const struct invocation *invocation)
{
    struct json json = {.out = stdout};
    struct listing listing = {.json = invocation->json ? &json : NULL};
    AUTO_STRINGS struct strings risks = {0};

    if (geteuid() != 0 || access(slurm_conf_path(), F_OK) < 0) {
        error_set(0, "--slurm needs root, and Slurm's configuration at %s or $SLURM_CONF",
                  slurm_conf_path());
        return command_fail(EXIT_USAGE);
    }
    if (check_node_name(&invocation->config) < 0)
        return command_fail(EXIT_USAGE);
    find_risks(&invocation->config, &risks);
    if (listing.json) {
        json_open(&json, NULL, '{');
        json_string(&json, "node", invocation->config.node);
        json_open(&json, "leftovers", '[');
    }

    int result = leftovers_visit(&invocation->config, invocation->fix, print_leftover, &listing);

    if (listing.json) {
        json_close(&json, ']');
        json_open(&json, "risks", '[');
        STRINGS_EACH (risk, &risks)
            json_string(&json, NULL, risk);
        json_close(&json, ']');
        json_close(&json, '}');
    } else {
        STRINGS_EACH (risk, &risks)
            print_line("%-8s %s", "risk", risk);
        if (listing.fixable)
            print_line("`jobcell doctor --slurm --fix` removes what is marked as leaked.");
        else if (result == 0 && !listing.remaining)
            print_line("Slurm has left nothing on node %s.", invocation->config.node);
    }
    if (result < 0)
        return command_fail(EXIT_NOT_DONE);
    return listing.remaining ? EXIT_NOT_DONE : EXIT_DONE;
}
