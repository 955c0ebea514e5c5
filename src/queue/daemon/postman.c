#include "queue/daemon/postman.h"

#include "base/clock.h"
#include "base/items.h"
#include "base/log.h"
#include "base/memory.h"
#include "linux/trust.h"
#include "queue/daemon/daemon.h"
#include "queue/daemon/mail.h"
#include "queue/store/outbox.h"

#define PATIENCE (2 * MINUTE)

static int hand_over(struct daemon *daemon, const struct strings *letter)
{
    const char *address = items_text(letter, "to", "");
    AUTO_STRINGS struct strings variables = strings_split("PATH=/usr/local/bin:/usr/bin:/bin", " ");
    AUTO_FREE char *program = NULL;

    if (!daemon->config->mail_program)
        return fail("there is no MailProg any more");
    if (!mail_is_address(address))
        return fail("'%.80s' is no address", address);
    if (trust_program(daemon->config->mail_program, &program) < 0)
        return fail_in("MailProg");
    STRINGS_EACH (item, letter)
        if (text_after(item, "SLURM_"))
            strings_add(&variables, text_copy(item));
    items_add(&variables, "SLURM_JOB_NODELIST", daemon->config->node);
    strings_add(&variables, NULL);

    /* Not by its real path: such programs go by the name that they are called. */
    const char *const words[] = {daemon->config->mail_program, "-s",
                                 items_text(letter, "subject", ""), address, NULL};

    return tool_start(&(struct tool){words, PATIENCE, .folder = "/",
                                     .environment = (const char *const *)variables.items},
                      &daemon->postman.process);
}

bool postman_is_due(const struct postman *postman)
{
    AUTO_STRINGS struct strings letter = {0};

    if (postman->letter)
        return postman->process.child.ended || clock_now() >= postman->process.deadline;
    return outbox_next(&letter);
}

static void finish(struct postman *postman)
{
    if (tool_finish(&(struct tool){(const char *const[]){"MailProg"}, PATIENCE},
                    &postman->process) < 0)
        log_line("a mail was not sent: %s", error_text());
    postman->last_sent = TAKE_AND_LEAVE(postman->letter, 0);
    outbox_drop(postman->last_sent);
}

int64_t postman_attend(struct daemon *daemon)
{
    struct postman *postman = &daemon->postman;
    AUTO_STRINGS struct strings letter = {0};

    if (postman->letter && postman_is_due(postman))
        finish(postman);
    if (postman->letter)
        return postman->process.deadline;

    int64_t id = outbox_next(&letter);

    if (!id)
        return NEVER;
    /* Its removal could not be committed. */
    if (id == postman->last_sent) {
        outbox_drop(id);
        return NEVER;
    }
    if (hand_over(daemon, &letter) == 0) {
        postman->letter = id;
        return postman->process.deadline;
    }
    log_line("a mail was not sent: %s", error_text());
    outbox_drop(id);
    return clock_now();
}

void postman_free(struct postman *postman)
{
    if (postman->letter)
        tool_abandon(&postman->process);
}
