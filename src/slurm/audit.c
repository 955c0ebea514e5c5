/* `doctor --slurm`: what Slurm has leaked on this node, which of its settings are risky, and
 * whether it is ready to switch. */
#include "base/items.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/units.h"
#include "cell/holdings.h"
#include "command/describe.h"
#include "linux/machine.h"
#include "linux/mount.h"
#include "slurm/command.h"
#include "slurm/conf.h"
#include "slurm/controller.h"
#include "slurm/leftovers.h"
#include "slurm/readiness.h"

#include <string.h>
#include <unistd.h>

struct findings {
    struct strings risks;
    struct strings unseen;
    struct readiness readiness;
};

static void findings_free(struct findings *findings)
{
    strings_free(&findings->risks);
    strings_free(&findings->unseen);
    readiness_free(&findings->readiness);
}

static void find_risks(const struct config *config, const struct strings *slurm_conf,
                       struct findings *findings)
{
    struct strings *risks = &findings->risks;
    const char *base = config->base_path;

    if (!slurm_conf_container(slurm_conf))
        strings_add(
            risks,
            text_copy("there is no JobContainerType, so unless a SPANK plugin does it, "
                      "jobs share /tmp and /dev/shm, and their files there are not looked for"));
    if (!slurm_conf_contains_jobs(slurm_conf))
        strings_add(
            risks,
            text_copy("PrologFlags lacks Contain, so ssh logins cannot be adopted into a job"));
    if (!strcasestr(items_text(slurm_conf, "proctracktype", "cgroup"), "cgroup")) {
        strings_add(
            risks,
            text_copy("ProctrackType is not proctrack/cgroup, so a job's daemons can outlive it"));
        strings_add(&findings->unseen, text_copy("dead jobs' processes, which no cgroup marks"));
    }
    if ((config->entire_step || config->private_pids) &&
        strcasestr(items_text(slurm_conf, "prologflags", ""), "runinjob"))
        strings_add(risks, text_copy("with RunInJob, and EntireStepInNS or a PID namespace, a job "
                                     "that gives --scratch or --shm fails"));
    if (*base == '/' && mount_seems_remote(base) && !strstr(base, config->node) &&
        !strstr(base, machine_name()))
        strings_add(risks,
                    text_format("BasePath %s is on a server and has neither %%n nor %%h in it, so "
                                "with job_container/tmpfs nodes may delete each other's jobs",
                                base));
}

static void assess(const struct config *config, struct findings *findings)
{
    AUTO_STRINGS struct strings slurm_conf = {0};

    if (slurm_conf_read(&slurm_conf) < 0) {
        strings_add(&findings->unseen, text_format("slurm.conf: %s", error_text()));
        strings_add(&findings->readiness.obstacles, text_copy("slurm.conf cannot be read"));
        return;
    }
    find_risks(config, &slurm_conf, findings);
    findings->readiness = readiness_assess(config, &slurm_conf);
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

static void json_sentences(struct json *json, const char *key, const struct strings *sentences)
{
    json_open(json, key, '[');
    STRINGS_EACH (sentence, sentences)
        json_string(json, NULL, sentence);
    json_close(json, ']');
}

static void json_findings(struct json *json, const struct findings *findings)
{
    const struct readiness *readiness = &findings->readiness;

    json_sentences(json, "risks", &findings->risks);
    json_sentences(json, "unseen", &findings->unseen);
    json_string(json, "slurm_version", readiness->version);
    json_bool(json, "switched", readiness->has_switched);
    json_bool(json, "ready", !readiness->obstacles.count);
    json_sentences(json, "obstacles", &readiness->obstacles);
    json_sentences(json, "changes", &readiness->changes);
}

static void print_readiness(const struct readiness *readiness, const char *node)
{
    if (readiness->obstacles.count)
        print_line("Node %s is not ready %s:", node,
                   readiness->has_switched ? "for jobs" : "to switch");
    else if (readiness->has_switched)
        print_line("Node %s has switched to jobcell, on Slurm %s.", node, readiness->version);
    else
        print_line("Node %s is ready to switch, on Slurm %s.", node, readiness->version);
    STRINGS_EACH (obstacle, &readiness->obstacles)
        print_line("    %s", obstacle);
    if (readiness->changes.count)
        print_line("Set these lines, and restart slurmd:");
    STRINGS_EACH (change, &readiness->changes)
        print_line("    %s", change);
}

static void print_held(const struct config *config)
{
    const struct held_total total = holdings_add_up(config);
    AUTO_FREE char *sentence = holdings_describe(&total);

    if (total.cells)
        print_line("%-8s %s", "held", sentence);
}

static void print_findings(const struct findings *findings, const struct listing *listing,
                           const char *node)
{
    STRINGS_EACH (sentence, &findings->unseen)
        print_line("%-8s %s", "unseen", sentence);
    STRINGS_EACH (risk, &findings->risks)
        print_line("%-8s %s", "risk", risk);
    if (listing->fixable)
        print_line("`jobcell doctor --slurm --fix` removes what is marked as leaked.");
    else if (!listing->remaining && !findings->unseen.count)
        print_line("Slurm has left nothing on node %s.", node);
    print_readiness(&findings->readiness, node);
}

static void count_leak(const struct leftover *leftover, void *context)
{
    int *counts = context;

    /* A System V object belongs to no job that could be over. */
    counts[leftover->kind] += leftover->over || leftover->kind == LEFTOVER_IPC;
}

static int print_counts(const struct config *config)
{
    AUTO_STRINGS struct strings unseen = {0};
    int counts[LEFTOVER_KINDS] = {0};

    leftovers_visit(config, false, &unseen, count_leak, counts);
    for (enum leftover_kind kind = 0; kind < LEFTOVER_KINDS; kind++)
        print_line("%s=%d", leftover_names[kind], counts[kind]);
    print_line("unseen=%zu", unseen.count);
    return EXIT_DONE;
}

int doctor_slurm(const struct invocation *invocation)
{
    const struct config *config = &invocation->config;
    struct json json = {.out = stdout};
    struct listing listing = {.json = invocation->json ? &json : NULL};
    __attribute__((cleanup(findings_free))) struct findings findings = {0};

    if (geteuid() != 0 || access(slurm_conf_path(), F_OK) < 0) {
        error_set(0, "--slurm needs root, and Slurm's configuration at %s or $SLURM_CONF",
                  slurm_conf_path());
        return command_fail(EXIT_USAGE);
    }
    if (invocation->count)
        return print_counts(config);
    if (listing.json) {
        json_open(&json, NULL, '{');
        json_string(&json, "node", config->node);
        json_open(&json, "leftovers", '[');
    }
    leftovers_visit(config, invocation->fix, &findings.unseen, print_leftover, &listing);
    assess(config, &findings);
    if (listing.json) {
        json_close(&json, ']');
        json_findings(&json, &findings);
        json_close(&json, '}');
    } else {
        print_held(config);
        print_findings(&findings, &listing, config->node);
    }
    return listing.remaining || findings.unseen.count ? EXIT_NOT_DONE : EXIT_DONE;
}
