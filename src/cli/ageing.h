/* Whether systemd-tmpfiles would delete old files from under us. */
#pragma once

/* The rule that ages what is in the folder, or NULL. */
char *ageing_rule_over(const char *folder);
