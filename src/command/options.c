#include "command/options.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>

static int check_not_empty_list(const char *text)
{
    return text[strspn(text, ", ")] ? 0 : fail("the list is empty");
}

const struct setting cell_options[] = {
    {OPTION("user", VALUE_TEXT, user), .argument = "NAME|UID",
     .help = "run as this user (root only)"},
    {OPTION("mem", VALUE_SIZE, request.limits.memory), .argument = "SIZE",
     .help = "memory limit, swap included, such as 512M or 1.5G"},
    {OPTION("cpus", VALUE_CPUS, request.limits.cpu_thousandths), .argument = "N",
     .help = "limit of CPU time, in CPUs"},
    {OPTION("pids", VALUE_POSITIVE, request.limits.pids), .argument = "N",
     .help = "limit of processes and threads"},
    {OPTION("gpus", VALUE_COUNT, request.gpus), .argument = "N",
     .help = "GPUs of its own; it can open no other"},
    {OPTION("bind", VALUE_FLAG, request.bind), .help = "give its --cpus whole cores of their own"},
    {OPTION("io-read", VALUE_SIZE, request.limits.read_rate), .argument = "SIZE",
     .help = "limit of reading, each second and disk"},
    {OPTION("io-write", VALUE_SIZE, request.limits.write_rate), .argument = "SIZE",
     .help = "limit of writing, each second and disk"},
    {OPTION("time", VALUE_DURATION, request.limits.time), .argument = "DURATION",
     .help = "time limit, such as 90s, 1h30m or HH:MM:SS"},
    {OPTION("grace", VALUE_DURATION, request.grace), .argument = "DURATION",
     .help = "wait between TERM and KILL (default 10s)"},
    {OPTION("scratch", VALUE_SIZE, request.limits.scratch), .argument = "SIZE",
     .help = "hard cap on the private folders"},
    {OPTION("shm", VALUE_SIZE, request.limits.shm), .argument = "SIZE",
     .help = "hard cap on /dev/shm"},
    {OPTION("backend", VALUE_TEXT, request.backend), .check = config_check_backend,
     .argument = "NAME", .help = "dir, tmpfs, image, quota or lvm (default: the best)"},
    {OPTION("dirs", VALUE_PATHS, request.dirs), .check = check_not_empty_list, .argument = "LIST",
     .help = "the private folders (default /tmp,/dev/shm)"},
    {OPTION("pass-through", VALUE_REPEATED, request.pass_through), .argument = "PATH",
     .help = "keep this path in the host's /tmp in reach; repeatable"},
    {OPTION("prolog", VALUE_TEXT, request.prolog), .argument = "COMMAND",
     .help = "a shell command to run in the cell first"},
    {OPTION("epilog", VALUE_TEXT, request.epilog), .argument = "COMMAND",
     .help = "a shell command to run in it last, whatever happened"},
    {OPTION("stage-in", VALUE_REPEATED, request.stage_ins), .argument = "SOURCE:DEST",
     .help = "copy a file or tree in first; repeatable"},
    {OPTION("stage-out", VALUE_REPEATED, request.stage_outs), .argument = "SOURCE:DEST",
     .help = "copy a file or tree out at the end; repeatable"},
    {OPTION("keep-on-failure", VALUE_FLAG, request.keep_on_failure),
     .help = "hold the scratch if the job fails"},
    {OPTION("background-delete", VALUE_FLAG, request.background_delete),
     .help = "return before the scratch is deleted"},
    {OPTION("name", VALUE_TEXT, request.title), .argument = "NAME",
     .help = "what to call it in lists (default: the command)"},
    {OPTION("summary", VALUE_FLAG, request.summary),
     .help = "at the end, say what it used and what to ask for"},
    {OPTION("sample", VALUE_DURATION, request.sample_interval), .argument = "DURATION",
     .help = "record its usage this often, for `jobcell report`"},
    {0},
};

const struct setting json_options[] = {
    {OPTION("json", VALUE_FLAG, json), .help = "print JSON"},
    {0},
};

/* These also have a short form, their first letter. */
#define SHORTENED "verbose help follow"
static const struct setting common_options[] = {
    {OPTION("verbose", VALUE_FLAG, verbose), .help = "trace each step of a cell's life (-v)"},
    {OPTION("help", VALUE_FLAG, help), .help = "print this help (-h)"},
    {0},
};

/* The command's options, one after another, and then NULL. */
static const struct setting *option_at(const struct command *command, size_t index)
{
    const struct setting *tables[] = {command->options[0], command->options[1], common_options};

    for (size_t i = 0; i < LENGTH(tables); i++)
        for (const struct setting *option = tables[i]; option && option->name; option++)
            if (index-- == 0)
                return option;
    return NULL;
}

static const struct setting *find_option(const struct command *command, const char *word)
{
    struct suggestion suggestion = {.typed = word + strspn(word, "-")};
    const struct setting *option = NULL;

    for (size_t i = 0; (option = option_at(command, i)); i++) {
        if (text_equal(text_after(word, "--"), option->name) ||
            (text_has_word(SHORTENED, " ", option->name) && word[1] == option->name[0] && !word[2]))
            return option;
        suggestion_offer(&suggestion, option->name);
    }
    error_set(0, "unknown option %s", word);
    suggestion_advise(&suggestion, "--");
    return NULL;
}

/* Returns how many words the option took. */
static int parse_option(const struct command *command, char **words, struct invocation *invocation)
{
    const char *equals = strchr(words[0], '=');
    AUTO_FREE char *name = text_copy_part(words[0], strcspn(words[0], "="));
    const struct setting *option = find_option(command, name);

    if (!option)
        return -1;
    if (option->type == VALUE_FLAG)
        return equals ? fail("%s takes no value", name)
                      : setting_assign(option, invocation, "") + 1;
    if (!equals && (!words[1] || text_equal(words[1], "--")))
        return fail("%s needs a value: %s", name, option->argument);
    if (setting_assign(option, invocation, equals ? equals + 1 : words[1]) < 0)
        return fail_in("%s", name);
    return equals ? 1 : 2;
}

static int check_operands(const struct command *command, const struct invocation *invocation)
{
    const struct strings *operands = &invocation->operands;

    if (operands->count > command->operands && !command->takes_job_ids)
        return fail("unexpected argument '%s'", operands->items[command->operands]);
    if (operands->count < command->operands || (command->runs_job && !invocation->job))
        return fail("usage: jobcell %s %s", command->name, command->synopsis);
    return 0;
}

int options_parse(const struct command *command, char **words, struct invocation *invocation)
{
    for (bool options_allowed = true; *words && !invocation->job;) {
        int taken = 1;

        if (options_allowed && text_equal(*words, "--"))
            options_allowed = false;
        else if (options_allowed && (*words)[0] == '-' && (*words)[1])
            taken = parse_option(command, words, invocation);
        else if (command->runs_job && invocation->operands.count == command->operands)
            invocation->job = words;
        else
            strings_add(&invocation->operands, text_copy(*words));
        if (taken < 0)
            return -1;
        words += taken;
    }
    return invocation->help ? 0 : check_operands(command, invocation);
}

void options_free(const struct command *command, struct invocation *invocation)
{
    for (size_t i = 0; i < LENGTH(command->options); i++)
        if (command->options[i])
            settings_free(command->options[i], invocation);
    strings_free(&invocation->operands);
}

void options_print_help(const struct command *command)
{
    const struct setting *option = NULL;

    printf("usage: jobcell %s %s\n\n  %s\n\n", command->name, command->synopsis, command->summary);
    for (size_t i = 0; (option = option_at(command, i)); i++) {
        AUTO_FREE char *left =
            text_format("--%s %s", option->name, option->argument ? option->argument : "");

        printf("  %-25s %s\n", left, option->help);
    }
}
