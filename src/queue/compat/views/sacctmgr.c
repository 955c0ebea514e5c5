/* The little of sacctmgr that clients ask. */
#include "base/items.h"
#include "queue/compat/compat.h"
#include "queue/compat/flags.h"
#include "queue/compat/views/selection.h"

#define FLAGS "noheader,n associations,s parsable,p parsable2,P"

static void add_account(const struct strings *job, void *accounts)
{
    const char *account = items_text(job, "account", ACCOUNT);

    if (!strings_contain(accounts, account))
        strings_add(accounts, text_printable(account));
}

/* Accounts are only labels, so a user has those that they have used. */
static int sacctmgr(char **words)
{
    AUTO_STRINGS struct strings flags = {0};
    AUTO_STRINGS struct strings operands = {0};
    AUTO_STRINGS struct strings accounts = strings_split(ACCOUNT, " ");

    if (flags_parse(FLAGS, words, false, &flags, &operands) < 0)
        return -1;
    if (operands.count < 2 || !text_has_word("list show", " ", operands.items[0]) ||
        !text_after(operands.items[1], "user"))
        return fail("cannot honour that: there is only `list user`, which gives the accounts");
    items_add(&flags, "me", "");
    if (select_jobs(&flags, true, add_account, &accounts) < 0)
        return -1;
    if (!flags_has(&flags, "noheader"))
        puts("Account");
    STRINGS_EACH (account, &accounts)
        puts(account);
    return 0;
}

const struct slurm_command sacctmgr_command = {"sacctmgr", "list user", FLAGS, sacctmgr};
