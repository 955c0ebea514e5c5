#include "base/clock.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "cell/results/pairs.h"
#include "cell/steps/step.h"
#include "command/options.h"
#include "queue/client/attached.h"
#include "queue/client/client.h"
#include "queue/commands/commands.h"
#include "queue/model/nice.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

static const struct setting options[] = {
    {OPTION("array", VALUE_TEXT, array), .argument = "1-100%8",
     .help = "one job for each $JOBCELL_TASK, and how many at once"},
    {OPTION("after", VALUE_REPEATED, after), .argument = "ID",
     .help = "start when that job has succeeded; repeatable"},
    {OPTION("output", VALUE_TEXT, output), .argument = "FILE",
     .help = "for its output and errors (default: jobcell-%j.out)"},
    {OPTION("attach", VALUE_FLAG, attach), .help = "give it our input and output, and wait for it"},
    {OPTION("requeue", VALUE_FLAG, requeue),
     .help = "run it again if the machine restarts under it"},
    {OPTION("gpu-type", VALUE_TEXT, gpu_type), .argument = "TYPE",
     .help = "its --gpus must be of this type, such as a100"},
    {OPTION("nice", VALUE_TEXT, nice), .check = nice_check, .argument = "N",
     .help = "let other jobs go first; 10000 is last"},
    {OPTION("preemptible", VALUE_FLAG, preemptible),
     .help = "use what is idle, beyond your limits, and run again if it is needed"},
    {OPTION("mail-type", VALUE_TEXT, mail_type), .argument = "EVENTS",
     .help = "send mail at these, such as END,FAIL"},
    {OPTION("mail-user", VALUE_TEXT, mail_user), .argument = "ADDRESS",
     .help = "to this address (default: your account)"},
    {0},
};

static int describe(const struct invocation *invocation, struct spec *spec)
{
    const struct request *request = &invocation->request;
    AUTO_FREE char *after = strings_join(&invocation->after, ":");

    if (client_begin_spec(spec) < 0)
        return -1;
    spec->request = (struct request){
        .limits = request->limits,
        .gpus = MAX(request->gpus, 0),
        .bind = request->bind,
        .summary = request->summary,
        .sample_interval = request->sample_interval,
        .grace = request->grace,
        .backend = text_copy_or_null(request->backend),
        .dirs = strings_copy(&request->dirs),
        .pass_through = strings_copy(&request->pass_through),
        .prolog = text_copy_or_null(request->prolog),
        .epilog = text_copy_or_null(request->epilog),
        .stage_ins = strings_copy(&request->stage_ins),
        .stage_outs = strings_copy(&request->stage_outs),
        .environment = spec->request.environment,
        .keep_on_failure = request->keep_on_failure,
        .destinations_are_settled = true,
    };
    pairs_settle(&spec->request.stage_outs);
    for (char **word = invocation->job; *word; word++)
        strings_add(&spec->argv, text_copy(*word));
    spec->user = text_copy_or_null(invocation->user);
    spec->name = text_copy_or_null(request->title);
    spec->array = text_copy_or_null(invocation->array);
    spec->dependency = *after ? text_format("afterok:%s", after) : NULL;
    spec->cancel_if_doomed = true;
    spec->attached = invocation->attach;
    spec->append = spec->requeue = invocation->requeue;
    spec->gpu_type = text_copy_or_null(invocation->gpu_type);
    spec->is_preemptible = invocation->preemptible;
    items_add(&spec->labels, "nice", invocation->nice);
    items_add(&spec->labels, "mail_type", invocation->mail_type);
    items_add(&spec->labels, "mail_user", invocation->mail_user);
    if (spec->gpu_type && !spec->request.gpus)
        return fail("--gpu-type needs --gpus");
    if (spec->attached)
        return invocation->output ? fail("--attach and --output exclude each other") : 0;
    spec->output = text_copy(invocation->output ? invocation->output : "jobcell-%j.out");
    return 0;
}

static int attach(struct spec *spec)
{
    spec->has_terminal = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);

    int status = attached_run(
        spec, &(struct manner){.with_terminal = spec->has_terminal, .patience = NEVER});

    return status < 0 ? command_fail(EXIT_OWN_FAILURE) : status;
}

static int submit(const struct invocation *invocation)
{
    AUTO_SPEC struct spec spec = {0};

    if (describe(invocation, &spec) < 0)
        return command_fail(invocation->attach ? EXIT_OWN_FAILURE : EXIT_NOT_DONE);
    if (step_looks_like_shell(*invocation->job) && !spec.attached)
        log_line("'%s' will be looked for as one program's name; " SHELL_ADVICE, *invocation->job);
    if (spec.attached)
        return attach(&spec);

    int64_t id = client_submit(&spec);

    return id < 0 ? command_fail(EXIT_NOT_DONE) : printf("%" PRId64 "\n", id) < 0;
}

const struct command submit_command = {
    .name = "submit",
    .synopsis = "[OPTIONS] [--] COMMAND [ARG...]",
    .summary = "Put a command in the queue, and print the job's id",
    .options = {cell_options, options},
    .runs_job = true,
    .is_queued = true,
    .bears_bad_config = true,
    .load_config = config_load,
    .main = submit,
};
