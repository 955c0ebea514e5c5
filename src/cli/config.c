#include "base/clock.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/units.h"
#include "cell/fitness.h"
#include "cli/commands.h"
#include "command/describe.h"
#include "command/options.h"
#include "config/gres.h"
#include "config/keys.h"
#include "config/validate.h"
#include "slurm/conf.h"
#include "slurm/settings.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static const struct setting options[] = {
    {OPTION("node", VALUE_TEXT, node), .check = config_check_name, .argument = "NAME",
     .help = "as they would be on this node"},
    {OPTION("slurm", VALUE_FLAG, slurm), .help = "as the Slurm plugins would have them"},
    {OPTION("check", VALUE_FLAG, check),
     .help = "instead, exit 1 with a list if a job could not start with them"},
    {0},
};

static void json_setting(struct json *json, const struct setting *key, const void *member)
{
    switch (key->type) {
    case VALUE_BOOL:
        json_bool(json, key->name, *(const bool *)member);
        break;
    case VALUE_TEXT:
    case VALUE_PATH:
        json_string(json, key->name, *(char *const *)member);
        break;
    case VALUE_PATHS:
    case VALUE_REPEATED:
        json_open(json, key->name, '[');
        STRINGS_EACH (path, (const struct strings *)member)
            json_string(json, NULL, path);
        json_close(json, ']');
        break;
    case VALUE_DURATION:
    case VALUE_SECONDS:
    case VALUE_MINUTES:
        json_ratio(json, key->name, *(const int64_t *)member, SECOND);
        break;
    default:
        json_count(json, key->name, *(const int64_t *)member);
    }
}

static char *value_as_text(const struct setting *key, const void *member)
{
    switch (key->type) {
    case VALUE_BOOL:
        return text_copy(*(const bool *)member ? "yes" : "no");
    case VALUE_TEXT:
    case VALUE_PATH:
        return text_copy(*(char *const *)member ? *(char *const *)member : "");
    case VALUE_PATHS:
        return strings_join(member, ",");
    case VALUE_DURATION:
    case VALUE_SECONDS:
    case VALUE_MINUTES:
        return text_copy(duration_format(*(const int64_t *)member).text);
    case VALUE_SIZE:
    case VALUE_MEBIBYTES:
        return text_format("%" PRId64 "B", *(const int64_t *)member);
    default:
        return text_format("%" PRId64, *(const int64_t *)member);
    }
}

/* The output is itself a config file. */
static void print_value(const struct setting *key, const char *value)
{
    AUTO_FREE char *escaped = memory_zeroed(2 * strlen(value) + 1);
    const char *quote = strpbrk(value, " \t") ? "\"" : "";
    char *end = escaped;

    for (const char *at = value; *at; at++) {
        if (*at == '#' || *at == '\\')
            *end++ = '\\';
        *end++ = *at;
    }
    print_line("%s%s=%s%s%s", *value ? "" : "#", key->name, quote, escaped, quote);
}

static void print_setting(const struct setting *key, const void *member)
{
    const struct strings *values = member;

    if (key->type != VALUE_REPEATED) {
        AUTO_FREE char *value = value_as_text(key, member);

        print_value(key, value);
    } else if (!values->count) {
        print_value(key, "");
    } else {
        STRINGS_EACH (value, values)
            print_value(key, value);
    }
}

static int print_settings(const struct invocation *invocation)
{
    const struct config *config = &invocation->config;
    AUTO_FREE char *files = strings_join(&config->files, ", ");
    struct json json = {.out = stdout};

    if (invocation->json) {
        json_open(&json, NULL, '{');
        json_string(&json, "NodeName", config->node);
    } else {
        print_line("# node %s, from %s", config->node, *files ? files : "the defaults");
    }
    for (const struct setting *key = config_keys; key->name; key++) {
        const void *member = (const char *)config + key->offset;

        if (invocation->json)
            json_setting(&json, key, member);
        else if (key->differs_if_unset && !config_sets(config, key->name))
            print_value(key, "");
        else
            print_setting(key, member);
    }
    if (invocation->json)
        json_close(&json, '}');
    return EXIT_DONE;
}

/* Jobs would start, but the node could not drain, be watched or have its scratch counted. */
static void check_surroundings(const struct config *config, struct strings *problems)
{
    AUTO_FREE char *squeue =
        config->scheduler_bin_dir ? path_join(config->scheduler_bin_dir, "squeue") : NULL;
    AUTO_FREE char *metrics = config->metrics_file ? path_parent(config->metrics_file) : NULL;
    AUTO_STRINGS struct strings slurm_conf = {0};
    struct gres gres;

    config_validate_rules(config, problems);
    if (squeue && access(squeue, X_OK) < 0)
        strings_add(problems, text_format("SlurmBinDir: there is no %s", squeue));
    if (metrics && access(metrics, F_OK) < 0)
        strings_add(problems, text_format("MetricsFile: there is no folder %s", metrics));
    if (config->scratch_gres && gres_parse(config->scratch_gres, &gres) == 0 &&
        slurm_conf_read(&slurm_conf) == 0 &&
        !text_has_word(items_text(&slurm_conf, "grestypes", ""), ",", gres.name))
        strings_add(
            problems,
            text_format("ScratchGres: slurm.conf's GresTypes lacks %s; see `jobcell doctor`",
                        gres.name));
}

static struct strings find_problems(const struct invocation *invocation)
{
    const struct config *config = &invocation->config;
    struct strings problems = strings_copy(&config->complaints);

    if (invocation->slurm && geteuid() != 0) {
        strings_add(&problems, text_copy("--check with --slurm needs root"));
        return problems;
    }
    /* In both cases the loader has validated them as they are written. */
    if (config->is_broken || config->is_last_good)
        return problems;
    config_validate(config, &problems);
    /* With --node, the disks and the kernel here say nothing. */
    if (!problems.count && !invocation->node &&
        (fitness_check(config) < 0 || fitness_try_bare(config) < 0))
        strings_add(&problems, text_copy(error_text()));
    check_surroundings(config, &problems);
    return problems;
}

static int check_settings(const struct invocation *invocation)
{
    AUTO_STRINGS struct strings problems = find_problems(invocation);
    struct json json = {.out = stdout};

    if (invocation->json) {
        json_open(&json, NULL, '[');
        STRINGS_EACH (problem, &problems)
            json_string(&json, NULL, problem);
        json_close(&json, ']');
    } else {
        STRINGS_EACH (problem, &problems)
            print_line("%s", problem);
    }
    return problems.count ? EXIT_NOT_DONE : EXIT_DONE;
}

static int config(const struct invocation *invocation)
{
    const struct strings *complaints = &invocation->config.complaints;

    if (invocation->config.next_state_dir)
        log_line("StateDir=%s takes effect once `jobcell list` is empty",
                 invocation->config.next_state_dir);
    if (invocation->check)
        return check_settings(invocation);
    if (!complaints->count)
        return print_settings(invocation);
    log_line("%s", complaints->items[0]);
    return EXIT_USAGE;
}

static int load_config(struct config *config, const char *node)
{
    return slurm_has_switched() ? slurm_config_load_as_noted(config, node, SCRUTINY_NONE)
                                : config_load(config, node);
}

const struct command config_command = {
    .name = "config",
    .synopsis = "[--check] [--node NAME] [--slurm] [--json]",
    .summary = "Print the settings in force, or check them",
    .options = {options, json_options},
    .bears_bad_config = true,
    .tells_of_config = true,
    .load_config = load_config,
    .load_slurms_config = slurm_config_discover,
    .main = config,
};
