/* Text in CSV, on standard output. */
#pragma once

/* `text` may be NULL. */
void csv_text(const char *text);
