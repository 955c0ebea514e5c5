#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "cli/commands.h"
#include "command/describe.h"
#include "command/options.h"
#include "config/keys.h"
#include "slurm/settings.h"

#include <inttypes.h>
#include <string.h>

static const struct setting options[] = {
    {OPTION("node", VALUE_TEXT, node), .check = config_check_name, .argument = "NAME",
     .help = "as they would be on this node"},
    {OPTION("slurm", VALUE_FLAG, slurm), .help = "as the Slurm plugins would have them"},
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
        return text_copy(duration_format(*(const int64_t *)member).text);
    case VALUE_SIZE:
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

static int config(const struct invocation *invocation)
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
        else
            print_setting(key, member);
    }
    if (invocation->json)
        json_close(&json, '}');
    return EXIT_DONE;
}

const struct command config_command = {
    .name = "config",
    .synopsis = "[--node NAME] [--slurm] [--json]",
    .summary = "Print the settings in force",
    .options = {options, json_options},
    .load_slurms_config = slurm_config_discover,
    .main = config,
};
